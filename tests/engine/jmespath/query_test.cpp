#include "engine/jmespath/query.h"

#include <random>
#include <set>

#include "engine/value/build.h"
#include "engine/value/json.h"
#include "engine/value/text.h"
#include "tests/support/testing.h"

namespace usher::jmespath {
namespace {

using testing::must;
using testing::snippet;
using testing::yaml;

std::string beside(const char* name) {
  return testing::read_file(testing::source_dir() / "tests/engine/jmespath" / name);
}

std::string answer(std::string_view text, Value input = Value::object(),
                   Dialect dialect = Dialect::kPolicy) {
  Arena arena;
  arena.set_budget({.steps = 1'000'000, .bytes = 32 << 20});
  Ambient ambient{std::chrono::system_clock::from_time_t(1'700'000'000)};
  const auto query = Query::compile(snippet(text), dialect);
  if (!query) return "error";
  const auto value = query->evaluate(input, arena, ambient);
  if (value) return to_json(*value, kGoJson);
  return value.error().cause == Cause::kNotFound ? "missing" : "error";
}

struct Row {
  std::string text;
  std::string want;
};

TEST_CASE("expressions give Kyverno's answers") {
  const std::string table = beside("kyverno_answers.txt");
  std::vector<std::string_view> lines = split(table, '\n');
  std::erase_if(lines, [](std::string_view line) { return line.empty() || line[0] == '#'; });
  Arena arena;
  const Value input = must(parse_json(lines[0], arena));
  REQUIRE(lines.size() > 200);
  for (std::size_t i = 1; i + 1 < lines.size(); i += 2) {
    CAPTURE(lines[i]);
    CHECK(answer(lines[i], input) == trim(lines[i + 1]));
  }
}

TEST_CASE("where Kyverno loses data, crashes, or asks the clock or DNS") {
  for (const Row& row : std::vector<Row>{
           {"add(`9007199254740992`, `1`)", "9007199254740993"},
           {"`9007199254740993` > `9007199254740992`", "true"},
           {"regex_replace_all('x', `16777217`, '')", R"("16777217")"},
           {"multiply('1m', `0.0000001`)", R"("1n")"},
           {"divide('0." + std::string(39, '0') + "6e40', `2`)", R"("3")"},
           {"multiply('1Ei', `1e18`)", "error"},
           {"multiply('1h', `1e12`)", "error"},
           {"multiply(`1e308`, `10`)", "error"},
           {"merge(`{}`, `null`)", "error"},
           {"avg(`[]`)", "null"},
           {R"(keys(`{"b": 1, "a": 2}`))", R"(["b","a"])"},
           {"[time_now(), time_since('', '2023-11-14T22:00:00Z', '')]",
            R"(["2023-11-14T22:13:20Z","13m20s"])"},
           {"map(&is_external_url(@), ['https://example.test', 'http://db.shop.svc:1', '//db'])",
            "[true,false,false]"}}) {
    CAPTURE(row.text);
    CHECK(answer(row.text) == row.want);
  }
}

TEST_CASE("the dialect of assertion trees") {
  const Value input = yaml("{s: héllo, l: [{k: a, v: 1}, {k: b, v: 2}, {k: a, v: 3}]}");
  for (const Row& row :
       std::vector<Row>{{"zz.y", "null"},
                        {"l[0].v + `2` * -l[2].v", "-5"},
                        {"`7` // `2` % `2`", "1"},
                        {"s[2::-1]", R"("léh")"},
                        {"let $n = l[1].v in l[?v > $n].[k, $.s]", R"([["a","héllo"]])"},
                        {"[let $n = s in $n, $n]", "error"},
                        {"group_by(l, &k).a[*].v", "[1,3]"},
                        {"from_items(zip(l[:2].k, l[*].v))", R"({"a":1,"b":2})"},
                        {"[pad_left(s, `6`, '-'), trim_right('a '), find_last('abab', 'a'), "
                         "find_first('abab', 'a', `1`, `2`)]",
                         R"(["-héllo","a",2,null])"},
                        {R"('a\\b')", R"("a\\b")"}}) {
    CAPTURE(row.text);
    CHECK(answer(row.text, input, Dialect::kAssertion) == row.want);
  }
}

TEST_CASE("random gives varied strings that match") {
  for (const std::string pattern : {"[a-z0-9]{12}", R"((?:ab|c+)-\d{2,4}\.?)",
                                    "[^]a][[:upper:]é].*", "^a{,}(?P<n>x|y|z){3,}$"}) {
    CAPTURE(pattern);
    Arena arena;
    Ambient ambient;
    const auto make = must(Query::compile(snippet("random(@)")));
    std::set<std::string_view> seen;
    for (int i = 0; i < 20; ++i) {
      const Value text = must(make.evaluate(Value::string(pattern), arena, ambient));
      CHECK(answer("regex_match('^" + pattern + "$', @)", text) == "true");
      seen.insert(text.as_string());
    }
    CHECK(seen.size() > 15);
  }
}

TEST_CASE("random takes for plain text what RE2 does") {
  for (const Row& row : std::vector<Row>{{R"(\Qa\)", R"(a\)"},
                                         {R"(\Qa{3,2}(b\E{2}c)", "a{3,2}(bbc"},
                                         {"a{01,00}", "a{01,00}"},
                                         {"a{99999999999,1}", "a{99999999999,1}"}}) {
    CAPTURE(row.text);
    CHECK(answer("random(@)", Value::string(row.text)) == to_json(Value::string(row.want)));
  }
}

TEST_CASE("x509_decode reads certificates and requests") {
  const std::string certificate = beside("certificate.pem");
  CHECK(answer("x509_decode(@).[Subject.CommonName, Issuer.Organization, DNSNames, IPAddresses, "
               "URIs[0].Host, KeyUsage, ExtKeyUsage, IsCA, MaxPathLen, PublicKey.E, "
               "length(PublicKey.N), SignatureAlgorithm, time_diff(NotBefore, NotAfter)]",
               Value::string(certificate)) ==
        R"(["web",["Acme"],["a.test"],["10.0.0.1"],"a",33,[1,2],true,-1,65537,309,4,"720h0m0s"])");
  const std::string request = beside("request.pem");
  CHECK(answer("x509_decode(@).[Subject.CommonName, Subject.Organization, DNSNames]",
               Value::string(request)) == R"(["e",null,["a.test"]])");
  CHECK(answer("x509_decode(@)", Value::string(replace_all(certificate, "MII", "MIJ"))) == "error");
}

TEST_CASE("errors point at their token") {
  const auto error = [](const char* text) {
    return testing::error_of(Query::compile({text, {"p.yaml", 3, 10}}));
  };
  CHECK(error("a.b[?x == 1]") ==
        "p.yaml:3:20: invalid JMESPath: expected an expression (a number needs backticks), found "
        "'1'");
  CHECK_THAT(error("labels.app-name"),
             Catch::StartsWith("p.yaml:3:20:") && Catch::Contains("double quotes"));
  CHECK_THAT(error("a || 'b"), Catch::StartsWith("p.yaml:3:15:"));

  const auto query =
      must(Query::compile({"lenght(a) || regex_match('(', a) || abs()", {"p.yaml", 3, 10}}));
  REQUIRE(query.warnings().size() == 3);
  CHECK(to_string(query.warnings()[0]) ==
        R"(p.yaml:3:10: unknown function: lenght; did you mean "length"?)");
  CHECK(query.warnings()[1].where.column == 35);
}

TEST_CASE("only the variables that are read get made, and their failures are never dropped") {
  struct Recorded : Variables {
    Result<Value> get(std::string_view name) override {
      asked += name;
      if (name == "x") return fail("the call failed");
      if (name == "a") return yaml("{b: 1}");
      return fail("", Cause::kNotFound);
    }
    Result<Value> all() override { return yaml("{all: true}"); }
    Ambient& ambient() override { return world; }
    std::string asked;
    Ambient world;
  } variables;
  Arena arena;
  CHECK(must(must(Query::compile(snippet("z || a.b || x"))).evaluate(variables, arena)) ==
        yaml("1"));
  CHECK(variables.asked == "za");
  CHECK(must(must(Query::compile(snippet("length(@)"))).evaluate(variables, arena)) == yaml("1"));
  CHECK(testing::error_of(must(Query::compile(snippet("x[] || `1`"))).evaluate(variables, arena)) ==
        "the call failed");
}

TEST_CASE("root paths are the leading fields of what starts at the root") {
  const auto query =
      must(Query::compile(snippet("a.b[?c > d].e || f(g.h[0].i, &j) || (k | l) || [@, a.b]")));
  CHECK(join(query.root_paths(), " ") == "a.b g.h k @");
}

TEST_CASE("size, depth and work are bounded") {
  const auto repeat = [](std::string_view part, int times) {
    std::string out;
    for (int i = 0; i < times; ++i) out += part;
    return out;
  };
  for (const char* part : {"(", "!", "[", "a|", "a[*].", "f(", "{a:", "a[]."})
    CHECK(answer(repeat(part, 20'000) + "a") == "error");
  CHECK(answer(repeat("a.", 60'000) + "a") == "error");
  const std::string doubled = "'a'" + repeat("|[@,@]", 60);
  for (const std::string& text :
       {doubled + "|to_string(@)", doubled + "|@ == @", doubled + repeat("[]", 60),
        "'aa'" + repeat("|replace_all(@, 'a', @)", 9), "'a'" + repeat("|join('', [@,@])", 60),
        "'aa'" + repeat("|regex_replace_all('a', @, @)", 9)})
    CHECK_THROWS_AS(answer(text), BudgetExceeded);
}

TEST_CASE("every function survives any arguments") {
  const std::vector<std::string> samples = {"`null`",
                                            "`-9223372036854775808`",
                                            "`0.5`",
                                            "`1e300`",
                                            "`3`",
                                            "''",
                                            "'é'",
                                            "'\xff'",
                                            "'1Gi'",
                                            "'-1h'",
                                            "'['",
                                            "'a{2}\\Q)'",
                                            "'2020-01-01T00:00:00Z'",
                                            "'_2 Z07 .000'",
                                            "`[]`",
                                            "`[1, \"a\"]`",
                                            "`{}`",
                                            "&a"};
  std::mt19937 random(7);
  for (const FunctionSummary& function : function_catalogue()) {
    CHECK_FALSE(function.note.empty());
    const std::size_t count = split(function.signature, ',').size();
    for (int i = 0; i < 400; ++i) {
      std::vector<std::string> arguments(count);
      for (std::string& argument : arguments) argument = samples[random() % samples.size()];
      const std::string text = std::string(function.name) + "(" + join(arguments, ",") + ")";
      const std::string got = answer(text);
      Arena arena;
      if (got != "error" && !parse_json(got, arena)) FAIL(text << " gave " << got);
    }
  }
}

}  // namespace
}  // namespace usher::jmespath
