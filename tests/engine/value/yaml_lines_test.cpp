#include "engine/value/yaml_lines.h"

#include <filesystem>
#include <random>

#include "tests/support/testing.h"
#include "tests/support/yaml_readings.h"

namespace usher {
namespace {

// Whether its structure is read by lines, and how many of its entries are not.
std::optional<int> parts_of(std::string_view text) {
  int parts = 0;
  const auto read_part = [&parts](std::string_view part, int, std::size_t) {
    ++parts;
    return parse_yaml(part, "") ? testing::yaml(part) : Value();
  };
  Arena arena;
  SourceMap map;
  return read_yaml_lines(text, {}, read_part, arena, map) ? std::optional(parts) : std::nullopt;
}

TEST_CASE("block style is read by lines, and only what is harder is passed on") {
  CHECK(parts_of("---\n# c\na:\n- b: 'c' # d\n  e: {}\n- - 1\nf:\n\n---\ng: \"h\"") == 0);
  CHECK(parts_of("a: |\n  b\nc: [d]\ne:\n  'f': g\n  h: i\n    j\n") == 4);
  CHECK_FALSE(parts_of(GENERATE("{a: b}", "a: b\r\n", "a:\tb", "a: é", "a: b\n...\n", "a: 'b\n")));
}

TEST_CASE("random lines read as libyaml reads them") {
  const std::vector<std::string> heads{
      "a: ",           "a:",    "b: ", "c:  ", "- ",     "- ", "-",  "- a: ", "- - ",
      "k:{\"x\":1}: ", "'q': ", "1: ", "<<: ", "a b : ", "",   "? ", "-a: "};
  const std::vector<std::string> tails{
      "",     "",       "",       "",      "x",        "x",       "x y ",  "1",   "~",     "yes",
      ".inf", "'s'",    "'s''t'", "\"d\"", "\"d\\n\"", "'open",   "shut'", "{}",  "[]",    "[1,",
      "2]",   "{a: 1}", "|",      "|+",    ">-",       "# c",     "x # c", "x#c", "'s'#c", "x: y",
      "x:",   "-1",     "- x",    "&a x",  "*a",       "!!str 1", "---",   "...", "%x",    "a:b"};
  std::mt19937 random(1);
  int read_by_lines = 0;
  for (int i = 0; i < 30'000; ++i) {
    std::string text;
    for (std::size_t lines = 1 + random() % 4, indent = 0; lines > 0; --lines) {
      text += std::string(indent, ' ') + heads[random() % heads.size()] +
              tails[random() % tails.size()];
      if (lines > 1 || i % 2 == 0) text += random() % 8 == 0 ? "\n\n" : "\n";
      if (random() % 2 == 0) indent = random() % 5 / 2 * 2 + (random() % 9 == 0 ? 1 : 0);
    }
    const auto [ours, theirs] = testing::both_readings(text, {.refuse_repeated_keys = i % 3 == 0});
    if (ours != theirs) FAIL(text << "\nby lines:\n" << ours << "\nby libyaml:\n" << theirs);
    read_by_lines += i % 10 == 0 && parts_of(text) ? 1 : 0;
  }
  CHECK(read_by_lines > 300);
}

TEST_CASE("the library's files read as libyaml reads them") {
  const auto library = testing::suite("policies");
  if (!library) return;
  int files = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(*library)) {
    if (file.path().extension() != ".yaml") continue;
    const auto [ours, theirs] = testing::both_readings(testing::read_file(file.path()));
    if (ours != theirs) FAIL(file.path() << "\nby lines:\n" << ours << "\nby libyaml:\n" << theirs);
    ++files;
  }
  CHECK(files > 1000);
}

}  // namespace
}  // namespace usher
