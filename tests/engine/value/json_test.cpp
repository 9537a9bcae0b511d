#include "engine/value/json.h"

#include <random>

#include "engine/value/build.h"
#include "engine/value/salvage.h"
#include "tests/support/testing.h"

namespace usher {
namespace {

using testing::must;

TEST_CASE("JSON is read exactly") {
  const auto [text, want] = GENERATE(table<std::string_view, std::string_view>({
      {" 7 ", "7"},
      {"null", "null"},
      {R"("")", R"("")"},
      {R"({ "a" : "b" , "" : [ true , false , null ] } )", R"({"a":"b","":[true,false,null]})"},
      {R"({"a\"": "\\", "b": "c", "\u00e9": "\ud83d\ude00"})", R"({"a\"":"\\","b":"c","é":"😀"})"},
      {R"(["\ud83d", "\ude00x", "\uD83D\ud83d\ude00", "\\ud83d"])",
       "[\"\uFFFD\",\"\uFFFDx\",\"\uFFFD😀\",\"\\\\ud83d\"]"},
      {"\"caf\xE9\"", "\"caf\uFFFD\""},
      {R"({"a": 1, "b": 2, "a": 3})", R"({"a":3,"b":2})"},
      {"[9223372036854775807, -9223372036854775808]", "[9223372036854775807,-9223372036854775808]"},
      {"[100000000000000000000, 1.5e3, -0.25]", "[100000000000000000000,1500,-0.25]"},
      {"[10000000000000000000, {}, [], [[]], {\"a\": {}}]",
       R"([10000000000000000000,{},[],[[]],{"a":{}}])"},
      {R"([-9223372036854775808, -9223372036854775809, "\ud83d 100000000000000000000"])",
       "[-9223372036854775808,-9223372036854775808,\"\uFFFD 100000000000000000000\"]"},
      {"100000000000000000000", "100000000000000000000"},
      {"[-0, 1E+2, 1e-999, 0.5\t]", "[0,100,0,0.5]"},
  }));
  Arena arena;
  CHECK(to_json(must(parse_json(text, arena))) == want);
}

TEST_CASE("a value outlasts its text, at any size") {
  const std::string word(GENERATE(10, 1 << 20), 'w');
  Arena arena;
  const Value value = must(parse_json("[\"" + word + "\"]", arena));
  CHECK(value.items()[0].as_string() == word);
}

TEST_CASE("the marks of a long text are all counted") {
  CHECK(most_json_values(std::string(1000, ',') + "x:[{]}") == 1003);
}

TEST_CASE("of a repeated key the last value wins, in an object of any size") {
  const std::size_t count = GENERATE(1, 5, 33, 200);
  std::string text = "{";
  for (std::size_t i = 0; i < count; ++i) text += "\"k" + std::to_string(i) + "\": 1, ";
  Arena arena;
  const Value object = must(parse_json(text + R"("\u006b0": 2})", arena));
  CHECK(object.size() == count);
  CHECK(object["k0"].as_int() == 2);
}

TEST_CASE("what is not one JSON value is refused") {
  const std::string_view text =
      GENERATE("", " ", "1,2", "1]", "1],[2", "1] [2", "{} {}", "[1,]", "[,1]", "[1 2]", "{", "[1}",
               "{]", R"({"a"})", R"({"a":})", R"({"a":1,})", R"({a:1})", R"({"a" 1})", R"("open)",
               R"("a"b)", R"("\x")", R"("\ud83")", "\"\n\"", "\xFF", "nul", "nullx", "truee", "01",
               "-01", "1.e1", "1e+", "1\"a\"", "1\f", "[\"a\" \"b\"]", "{\"\\x\": 1}", "\\", "1.",
               "-", "+1", "1e", "1e999", "1x", "word", "]", "[", "[[", ",", ":", "[\"a\":1]",
               "\"a\":1]", "{\"a\":\"b\":1}}", "{\"a\":,}", "[]]");
  CAPTURE(text);
  Arena arena;
  CHECK_THAT(testing::error_of(parse_json(text, arena)), Catch::StartsWith("invalid JSON"));
}

TEST_CASE("JSON nests as deep as YAML does, and no deeper") {
  const auto nested = [](std::size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  Arena arena;
  CHECK(parse_json(nested(512), arena).has_value());
  CHECK_THAT(testing::error_of(parse_json(nested(GENERATE(513, 100'000)), arena)),
             Catch::Contains("512 deep"));
}

TEST_CASE("the working memory for a large text is paid for before it is read") {
  std::string text = "[1";
  while (text.size() < 1 << 20) text += ",1";
  Arena arena;
  arena.set_budget({.bytes = 12 << 20});
  CHECK_THROWS_AS(parse_json(text + "]", arena), BudgetExceeded);
  arena.set_budget({.bytes = 32 << 20});
  CHECK(must(parse_json(text + "]", arena)).size() == 1 << 19);
}

TEST_CASE("an escape reads the same at any place in a string") {
  const auto [escape, want] = GENERATE(table<std::string, std::string>(
      {{R"(\")", "\""}, {R"(\\\"\\)", "\\\"\\"}, {R"(\n\/)", "\n/"}, {R"(\ud83d\ude00)", "😀"}}));
  for (std::size_t before = 0; before < 40; ++before) {
    const std::string pad(before, 'x');
    Arena arena;
    const std::string written = '"' + pad + escape + pad + escape + '"';
    const Value list = must(parse_json("[" + written + "," + written + "]", arena));
    CHECK(list.items()[0].as_string() == pad + want + pad + want);
    CHECK(list.items()[1] == list.items()[0]);
  }
}

TEST_CASE("a long string reads back as it was written, however thick its escapes") {
  std::mt19937 random(GENERATE(1, 2, 3));
  for (int round = 0; round < 2000; ++round) {
    const std::string_view alphabet = round % 2 == 0 ? "\"ab" : "\"\"\"\"abcdefghijklmnop\\\n";
    std::string text(random() % 120, ' ');
    for (char& each : text) each = alphabet[random() % alphabet.size()];
    Arena arena;
    const Value list = make_array({Value::string(text), Value::string("after")}, arena);
    REQUIRE(must(parse_json(to_json(list), arena)) == list);
  }
}

TEST_CASE("a fault is told by its byte") {
  Arena arena;
  CHECK(testing::error_of(parse_json(R"({"secret" 1})", arena)) ==
        "invalid JSON: expected a colon, at byte 11");
  CHECK(testing::error_of(parse_json(R"({"a": "b)", arena)) ==
        "invalid JSON: the text ends too soon");
}

TEST_CASE("an item that cannot be read whole is marked, and spoils no other") {
  const std::string fault =
      GENERATE(std::string(600, '[') + R"("]")" + std::string(600, ']'), std::string("-1e999"));
  Arena arena;
  const Value list = testing::must(salvage_json(
      R"({"items": [{"a": "1e999 [\""}, {"b": )" + fault + R"(, "c": 1}, {"d": {}}], "next": "x"})",
      3, arena));
  const auto items = list["items"].items();
  REQUIRE(items.size() == 3);
  CHECK(to_json(items[0]) == R"({"a":"1e999 [\""})");
  CHECK(is_partial(items[1]));
  CHECK(items[1]["c"].as_int() == 1);
  CHECK(to_json(items[2]) == R"({"d":{}})");
  CHECK(list["next"].as_string() == "x");
  CHECK_FALSE(is_partial(testing::must(salvage_json(to_json(items[1]), 1, arena))));
}

}  // namespace
}  // namespace usher
