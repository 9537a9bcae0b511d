#include "engine/value/json.h"
#include "tests/engine/cel/harness.h"

namespace usher::cel {
namespace {

// As JSON, or the error's message.
std::string answer(std::string_view text) {
  Harness harness;
  harness.bind("object",
               Val::of(testing::yaml("{spec: {count: 2, ports: [80, 443], gone: null}}")));
  harness.bind("variables.limit", Val::integer(3));
  const Result<Value> value = to_value(harness.run(text), harness.arena);
  return value ? to_json(*value) : value.error().message;
}

using Row = std::pair<const char*, const char*>;

TEST_CASE("the libraries beyond the specification") {
  const auto [text, want] = GENERATE(values<Row>({
      {"quantity('1Gi').isGreaterThan(quantity('1G'))", "true"},
      {"quantity('500m').add(quantity('1500m')).sub(1).asInteger()", "1"},
      {"quantity('1k') == quantity('1000')", "true"},
      {"quantity('1.5').asInteger()", "cannot convert value to integer"},
      {"[isQuantity('1GB'), isQuantity('1e3')]", "[false,true]"},
      {"url('https://u@[::1]:8443/a b?k=1&k=2+3#f').getQuery()", R"({"k":["1","2 3"]})"},
      {"cel.bind(u, url('https://u@[::1]:8443/a b'), [u.getHost(), u.getHostname(), u.getPort(), "
       "u.getEscapedPath()])",
       R"(["[::1]:8443","::1","8443","/a%20b"])"},
      {"[isURL('/path'), isURL('example.com'), isURL('https://a:b')]", "[true,false,false]"},
      {"semver('1.10.0').compareTo(semver('1.9.0'))", "1"},
      {"[isSemver('v1.2'), isSemver('v01.2', true), semver('v1.2', true).minor()]",
       "[false,true,2]"},
      {"[format.dns1123Label().validate('a-b').hasValue(), "
       "format.named('dns1035Label').value().validate('1a').hasValue(), "
       "format.named('x').hasValue()]",
       "[false,true,false]"},
      {"['a1b22'.find('[0-9]+'), 'a1b22'.findAll('[0-9]+'), 'ab'.findAll('', 2)]",
       R"(["1",["1","22"],["",""]])"},
      {R"(regex.replace('a-b', '(a)-(b)', r'\2$\1'))", R"("b$a")"},
      {"[0, 2, 9, -7].map(n, regex.replace('banana', 'a', 'x', n))",
       R"(["banana","bxnxna","bxnxnx","bxnxnx"])"},
      {"[2, 3].map(n, regex.replace('baac', 'a*', '-', n))", R"(["-b-c","-b-c-"])"},
      {R"(regex.replace('a1b2', '([a-z])([0-9])', r'\2\1', 1))", R"("1ab2")"},
      {"[object.spec.ports.sum(), object.spec.ports.max(), object.spec.ports.indexOf(443)]",
       "[523,443,1]"},
      {"[[3, 1], [1, [2]]].flatten(2).distinct().sort().reverse().slice(0, 2)", "[3,2]"},
      {"[1, 1u, 1.0, 0, -0.0, '1', b'1', 'a', 'a', null, null, true, true].distinct()",
       R"([1,0,"1","MQ==","a",null,true])"},
      {"[{'a': 1, 'b': [2]}, {'b': [2.0], 'a': 1u}, [[[[1]]]], [[[[2]]]], [[[[1]]]]].distinct()",
       R"([{"a":1,"b":[2]},[[[[1]]]],[[[[2]]]]])"},
      {"[object.spec, {'gone': null, 'ports': [80, 443], 'count': 2.0}].distinct().size()", "1"},
      {"[[quantity('1k'), quantity('1000')], [duration('60s'), duration('1m')], "
       "[0.0 / 0.0, 0.0 / 0.0], [optional.of(1), optional.of(1.0)]].map(l, l.distinct().size())",
       "[1,1,2,1]"},
      {"[sets.contains(lists.range(30), lists.range(20).map(n, double(n))), "
       "sets.contains(lists.range(19), lists.range(20)), sets.intersects([19u], lists.range(20))]",
       "[true,false,true]"},
      {"lists.range(20000).map(n, {'a': {'b': [{'c': [optional.of(n)]}]}}).distinct().size()",
       "20000"},
      {"['bb', 'a', 'cc'].sortBy(s, size(s))", R"(["a","bb","cc"])"},
      {"lists.range(2).transformMapEntry(i, v, {string(v): i})", R"({"0":0,"1":1})"},
      {"[sets.contains([1, 2], [2.0]), sets.intersects([1], [2]), sets.equivalent([1, 1], [1])]",
       "[true,false,true]"},
      {"cel.bind(i, image('nginx'), [i.registry(), i.repository(), i.tag(), i.containsDigest()])",
       R"(["index.docker.io","library/nginx","latest",false])"},
      {"parseServiceAccount('system:serviceaccount:shop:web')",
       R"({"Name":"web","Namespace":"shop"})"},
      {"[hash.md5('a') == md5('a'), hash.sha1('') == sha1(''), hash.sha256('') == sha256('')]",
       "[true,true,true]"},
      {"[size(random.random()), user.parseServiceAccount('x').Name, "
       "transform.listObjToMap([], [], 'k', 'v')]",
       R"([8,"",{}])"},
      {"json.marshal({'b': [1, null], 'a': true})", R"("{\"a\":true,\"b\":[1,null]}")"},
      {"gzip.decompress(base64.decode('H4sIAAAAAAAAA8vIBACsKpPYAgAAAA=='))", R"("hi")"},
      {"gzip.decompress(gzip.compress('é') + gzip.compress('') + gzip.compress('b'))", R"("éb")"},
      {"gzip.decompress(base64.decode('H4sIAAAAAAAAA8vI'))", "gzip: the data ends early"},
      {"gzip.decompress(gzip.compress('a') + b'more')", "gzip: incorrect header check"},
      {"cel.bind(i, image('my_mirror.example/a:1@sha256:' + sha256('')), [i.registry(), i.tag()])",
       R"(["my_mirror.example","1"])"},
      {"[[1, 'a'].exists(x, x.startsWith('a')), [dyn(1)].all(x, x == 1 || x.startsWith('a')), "
       "{'a': 1}.all(k, k.startsWith('a')), ([1] + ['a'])[1].startsWith('a')]",
       "[true,true,true,true]"},
      {"md5('a')", R"("0cc175b9c0f1b6a831c399e269772661")"},
      {"[json.unmarshal('{\"a\": 1}').a + 0.5, yaml.parse('a: [b]').a[0]]", R"([1.5,"b"])"},
      {"[size(sha1('')), size(sha256('')), size(random())]", "[40,64,8]"},
      {"listObjToMap([{'k': 'a'}], [{'v': 1}], 'k', 'v')", R"({"a":1})"},
      {"random('[a-c]{5}').matches('^[a-c]{5}$')", "true"},
      {"math.round(10.125, 2)", "10.13"},
      {"time.toCron(time.truncate(timestamp('2025-01-02T15:30:00Z'), duration('1h')))",
       R"("0 15 2 1 4")"},
      {"['2025-03-30T00:59:59Z', '2025-03-30T01:00:00Z'].map(t, "
       "timestamp(t).getHours('Europe/Paris'))",
       "[1,3]"},
      {"[string(1e6), string(100000.0)]", R"(["1e+06","100000"])"},
      {"[JSONPatch{op: 'remove', path: '/' + jsonpatch.escapeKey('a/b')}, Object.spec{?n: "
       "object.?x}]",
       R"([{"op":"remove","path":"/a~1b"},{}])"},
  }));
  CAPTURE(text);
  CHECK(answer(text) == want);
}

TEST_CASE("operators bind by precedence, and from the left") {
  CHECK(
      answer("[9 - 4 - 2 * 3 % 4, true || true && false, false && true || 1 + 1 in [2] == true]") ==
      "[3,true,true]");
}

TEST_CASE("a missing field is an error unless it is asked for as optional") {
  const auto [text, want] = GENERATE(values<Row>({
      {"object.spec.m", "no such key: m"},
      {"object.spec.ports[2]", "index out of bounds: 2"},
      {"object.?status.phase.orValue('none')", R"("none")"},
      {"[has(object.spec.gone), has(object.spec.gone.x), has(variables.limit)]",
       "[true,false,true]"},
      {"object.spec.count.orValue(5) + variables['limit'] + variables.?limit.value()", "8"},
      {"object.spec.gone.all(x, x)", "got 'null_type', expected iterable type"},
  }));
  CAPTURE(text);
  CHECK(answer(text) == want);
}

TEST_CASE("a fault that the text shows is located when it compiles") {
  const auto [text, want] = GENERATE(values<Row>({
      {"1 + objcet.spec", "1:5: undeclared reference to 'objcet'; did you mean \"object\"?"},
      {"variables.limt", "1:1: undeclared reference to 'variables.limt'; did you mean"},
      {"'a'.startWith('b')", "1:5: undeclared reference to 'startWith'; did you mean"},
      {"'a' + 1", "1:5: found no matching overload for '+' applied to (string, int)"},
      {"true &&\n  'yes'", "2:3: && needs bool, and this is string"},
      {"object.x.matches('(')", "1:18: invalid regular expression"},
      {R"('\d')", "1:2: syntax error: invalid escape"},
      {"(1", "1:3: syntax error: expected ), and the expression ends"},
      {"'a,b'.split(',').all(x, x + 1 > 0)", "1:27: found no matching overload for '+'"},
      {"object.l.map(x, size(x)).filter(n, n > 0).sort()[0].name", "reading a field needs"},
      {"{'a': 1}.all(k, v, v.startsWith(k))", "'startsWith' applied to (int, dyn)"},
      {"cel.bind(l, ['a'], l.all(i, v, l[i]))", "all needs bool, and this is string"},
      {"has(object)", "1:5: has() takes a field"},
      {"resource.List('v1', 'pods', '')", "1:10: resource.List is not available here"},
      {"image.GetMetadata('a')", "1:7: image.GetMetadata is not available here"},
      {"JSONPatch{pth: ''}", "1:11: a JSONPatch has no field 'pth'"},
  }));
  CAPTURE(text);
  CHECK_THAT(answer(text), Catch::Contains(want));
}

TEST_CASE("depth and work are bounded") {
  CHECK_THAT(answer(std::string(5000, '(')), Catch::Contains("nests too deeply"));
  std::string operators;
  for (int i = 0; i < 240; ++i) operators += "a || a && a == a + a * (";
  CHECK_THAT(answer(operators), Catch::Contains("nests too deeply"));
  std::string sum = "1";
  for (int i = 0; i < 5000; ++i) sum += "+1";
  CHECK_THAT(answer(sum), Catch::Contains("nests too deeply"));

  const char* text = GENERATE(
      "lists.range(9000000000).size()",
      "cel.bind(l, lists.range(1000), l.all(a, l.all(b, l.all(c, true))))",
      "cel.bind(s, lists.range(5000).map(i, 'ab').join(), s.replace('', s).replace('', s))");
  Harness harness;
  harness.arena.set_budget({.steps = 1'000'000, .bytes = 1 << 24});
  CHECK_THROWS_AS(harness.run(text), BudgetExceeded);
}

TEST_CASE("gzip data that swells ends with the budget") {
  Harness harness;
  const std::string text(std::size_t{8} << 20, 'a');
  harness.bind("text", Val::text(text));
  harness.bind("packed", harness.run("gzip.compress(text)"));
  harness.arena.set_budget({.bytes = 1 << 20});
  CHECK_THROWS_AS(harness.run("gzip.decompress(packed)"), BudgetExceeded);
}

TEST_CASE("a value that is vast by sharing, or deep, ends the walk over it") {
  const auto chain = [](const std::string& step, int times) {
    std::string text = "[1]";
    for (int i = 0; i < times; ++i) text += ".map(x, " + step + ")";
    return text;
  };
  const std::string doubled = chain("{'a': x, 'b': x}", 60);
  const std::string deep = chain(std::string(20, '[') + "x" + std::string(20, ']'), 30);
  const std::string use = GENERATE("v == v", "'%s'.format([v])");
  for (const std::string& text : {doubled + ".map(v, " + use + ")", deep + ".map(v, " + use + ")",
                                  deep + ".flatten(9999)", deep}) {
    CAPTURE(text);
    Harness harness;
    harness.arena.set_budget({.steps = 100'000, .bytes = 1 << 24});
    CHECK_THROWS_AS(to_value(harness.run(text), harness.arena), BudgetExceeded);
  }
}

TEST_CASE("an expression tells which fields it reads, through its loops") {
  const auto expression = testing::must(Expression::compile(
      testing::snippet("object.spec.?containers.orValue([]).all(c, has(c.image))"),
      {{{"object"}}}));
  CHECK(expression.paths().back().text == "object.spec.containers[].image");
}

}  // namespace
}  // namespace usher::cel
