#include "engine/value/yaml.h"

#include <fmt/core.h>

#include "engine/value/build.h"
#include "engine/value/json.h"
#include "engine/value/yaml_pieces.h"
#include "tests/support/random_values.h"
#include "tests/support/testing.h"

namespace usher {
namespace {

using namespace std::string_view_literals;
using Catch::Contains;
using Catch::StartsWith;
using testing::error_of;
using testing::must;

std::string as_json(std::string_view text) {
  std::string out;
  for (const Node& document : must(parse_yaml(text, "f.yaml"))) out += to_json(document.value());
  return out;
}

TEST_CASE("scalars are typed as Kubernetes types them") {
  const auto [written, want] = GENERATE(table<std::string_view, std::string_view>({
      {"[yes, No, on, OFF, y, n]", "[true,false,true,false,true,false]"},
      {"['yes', yEs, !!str 12]", R"(["yes","yEs","12"])"},
      {"[0644, 0o644, 0999, 0x1F, 0b11, 1_000]", "[420,420,999,31,3,1000]"},
      {"[1e3, 1.10, 1.0, -.5]", "[1000,1.1,1,-0.5]"},
      {"['12:30', 2024-01-02, ~, 1.2.3]", R"(["12:30","2024-01-02",null,"1.2.3"])"},
      {"[9007199254740993, -9223372036854775808]", "[9007199254740993,-9223372036854775808]"},
      {"{on: 1, 80: 2}", R"({"true":1,"80":2})"},
      {"{b: &b {q: 1}, m: {q: 3, <<: *b}}", R"({"b":{"q":1},"m":{"q":1}})"},
      {"{a: 1, b: 2, a: 3}", R"({"a":3,"b":2})"},
      {R"({"a": "\ud83d\ude00"})", R"({"a":"😀"})"},
  }));
  CHECK(as_json(written) == want);
}

TEST_CASE("UTF-16 is not cut, though its bytes may spell a marker") {
  const std::string text =
      GENERATE(as<std::string>(), "\xFE\xFF", "\xFF\xFE") + "a: b\n---\nc: d\n";
  CHECK(cut_yaml(text, 4, [](Value) { return true; }, [] {}).size() == 1);
}

TEST_CASE("a file reads the same however it was saved") {
  const std::string_view saved = GENERATE(
      "a: é\n---\nb: 2\n"sv, "a: é\r\n---\r\nb: 2\r\n"sv, "a: é\r---\rb: 2"sv,
      "\uFEFFa: é\n\uFEFF---\nb: 2\n"sv, "---\n# none\n---\na: é\n--- # c\nb: 2\n---\n---\n"sv,
      "a: é\n...\nb: 2\n"sv, "%YAML 1.1\n---\n    a: 'é'\n---\n{\"b\": 2}"sv,
      "\xFF\xFE"
      "a\0:\0 \0\xE9\0\n\0-\0-\0-\0\n\0b\0:\0 \0"
      "2\0"sv,
      "\xFE\xFF\0a\0:\0 \0\xE9\0\n\0-\0-\0-\0\n\0b\0:\0 \0"
      "2"sv);
  CAPTURE(saved);
  CHECK(as_json(saved) == R"({"a":"é"}{"b":2})");
}

TEST_CASE("a file that cannot be read is refused with the place and the cause") {
  const auto [text, place, cause] = GENERATE(table<const char*, const char*, const char*>({
      {"a:\n\tb: 1\n", "f.yaml:2:1:", "not tabs"},
      {"a:\n\u00A0\u00A0b: 1\n", "f.yaml:2:1:", "no-break spaces"},
      {"a: 1\nb: caf\xE9\n", "f.yaml:2:7:", "save the file as UTF-8"},
      {"a: {{ x }}\n", "f.yaml:1:5:", "quote a value that starts with {{"},
      {"a: *b\n", "f.yaml:1:4:", "quote text that starts with *"},
      {"a: .inf\n", "f.yaml:1:4:", "not a number that JSON can hold"},
      {"a: 'open\n", "f.yaml:2:1:", "from line 1"},
      {"a: 1\nb: 2\na: 3\n", "f.yaml:3:1:", "given twice"},
  }));
  CHECK_THAT(error_of(parse_yaml(text, "f.yaml", {.refuse_repeated_keys = true})),
             StartsWith(place) && Contains(cause));
}

TEST_CASE("nesting and aliases are bounded") {
  CHECK_THAT(error_of(parse_yaml(std::string(600, '[') + std::string(600, ']'), "f.yaml")),
             Contains("nested more than 512 deep"));
  std::string doubling = "k0: &k0 [x, x]\n";
  for (int i = 1; i < 40; ++i) doubling += fmt::format("k{0}: &k{0} [*k{1}, *k{1}]\n", i, i - 1);
  CHECK_THAT(error_of(parse_yaml(doubling, "f.yaml")), Contains("aliases expand too far"));
}

TEST_CASE("YAML that a rule reads is paid for, and has no positions") {
  Arena arena;
  const Value value = must(parse_yaml_value("a: [1]\n---\nb: 2\n", arena));
  CHECK(to_json(value) == R"({"a":[1]})");
  CHECK(value["a"].origin() == 0);
  CHECK(must(parse_yaml_value("", arena)).is_null());

  std::string list;
  for (int i = 0; i < 10'000; ++i) list += "- a\n";
  arena.set_budget(GENERATE(Budget{.steps = 100'000}, Budget{.bytes = 200'000}));
  CHECK_THROWS_AS(parse_yaml_value(list, arena), BudgetExceeded);
}

TEST_CASE("directives are bounded") {
  std::string text;
  for (int i = 0; i < 257; ++i) text += fmt::format("%TAG !t{}! a\n", i);
  CHECK(error_of(parse_yaml(text + "---\na: b\n", "f.yaml")) ==
        "f.yaml:257:1: more than 256 %TAG directives");
}

TEST_CASE("each scalar is written in a style that reads back") {
  Arena arena;
  const Value value = must(parse_json(
      R"({"a": ["x", "yes", "1.0", 1.5, null, {}, []], "b": "1\n2\n", "c": "1\n2"})", arena));
  CHECK(to_yaml(value) == R"(a:
  - x
  - "yes"
  - "1.0"
  - 1.5
  - null
  - {}
  - []
b: |
  1
  2
c: "1\n2"
)");

  const std::string text =
      GENERATE(as<std::string>(), "é\x7F", "a\u2028b", "\u0085", "\uFFFF", "\U0001FFFE", "😀\u2029",
               "a\n\n b\n", "~", std::string(300, '\x01'), std::string(2000, 'k'));
  const Value one = Value::string(text);
  for (const Value whole :
       {one, make_object({{text, one}, {"z", make_array({one, one}, arena)}}, arena),
        make_object({{text, Value::array()}}, arena), make_object({{text, value}}, arena)}) {
    CAPTURE(to_yaml(whole));
    CHECK(must(parse_yaml(to_yaml(whole), "f.yaml")).at(0).value() == whole);
  }
}

TEST_CASE("a node knows where it was written") {
  const Node root = testing::node("a:\n  - b: 'text'\n    c: |\n      block\n");
  const Node item = root["a"].items()[0];
  CHECK(to_string(item["b"].key_where()) == "test.yaml:2:5");
  CHECK(to_string(item["b"].where()) == "test.yaml:2:9");
  CHECK(to_string(item["c"].snippet().at(2)) == "test.yaml:4:9");
  CHECK(item["c"].path() == "a[0].c");
}

TEST_CASE("a node's path is cut when long") {
  const std::string key(600, 'k');
  CHECK(testing::node(key + ": [1]")[key].items()[0].path() == std::string(512, 'k') + "...");
}

TEST_CASE("what is written as YAML or JSON reads back the same") {
  Arena arena;
  testing::RandomValues random(2, arena);
  for (int round = 0; round < 3000; ++round) {
    const Value value = random.object();
    const std::string text = to_yaml(value);
    CAPTURE(text);
    REQUIRE(must(parse_yaml(text, "f.yaml")).at(0).value() == value);
    REQUIRE(must(parse_json(to_json(value), arena)) == value);
  }
}

}  // namespace
}  // namespace usher
