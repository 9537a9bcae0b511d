#include "engine/value/json_patch.h"

#include "engine/value/build.h"
#include "engine/value/json.h"
#include "tests/support/random_values.h"
#include "tests/support/testing.h"

namespace usher {
namespace {

using testing::must;
using testing::yaml;

TEST_CASE("the JSON Patch suite") {
  const auto folder = testing::suite("json-patch");
  if (!folder) return;
  int cases = 0;
  for (const auto& file : std::filesystem::directory_iterator(*folder)) {
    Arena arena;
    for (const Value row : must(parse_json(testing::read_file(file), arena)).items()) {
      if (row["disabled"].as_bool() || row.find("doc") == nullptr) continue;
      ++cases;
      CAPTURE(row);
      const auto patched = apply_patch(row["doc"], row["patch"], arena);
      if (row.find("error") != nullptr) {
        CHECK_FALSE(patched.has_value());
      } else {
        CHECK(must(patched) == row["expected"]);
      }
    }
  }
  CHECK(cases == 108);
}

TEST_CASE("the policy dialect forgives what the standard refuses") {
  const auto [document, patch, want] = GENERATE(table<const char*, const char*, const char*>({
      {"{}", "[{op: add, path: /a/b/c, value: 1}]", "{a: {b: {c: 1}}}"},
      {"{}", "[{op: add, path: /a/-, value: 1}]", "{a: [1]}"},
      {"{a: 1}", "[{op: remove, path: /b/c}]", "{a: 1}"},
      {"{a: [1, 2]}", "[{op: remove, path: /a/-1}]", "{a: [1]}"},
  }));
  CAPTURE(patch);
  Arena arena;
  CHECK_FALSE(apply_patch(yaml(document), yaml(patch), arena).has_value());
  CHECK(must(apply_patch(yaml(document), yaml(patch), arena, PatchDialect::kPolicy)) == yaml(want));
}

TEST_CASE("a diff names only what changed") {
  const auto [before, after, want] = GENERATE(table<const char*, const char*, const char*>({
      {"{a: 1, b: 2}", "{b: 2, a: 1}", "[]"},
      {"{a/b: {c~: 1}}", "{a/b: {c~: 2}}", "[{op: replace, path: /a~1b/c~0, value: 2}]"},
      {"{a: [p, q]}", "{a: [o, p, q]}", "[{op: add, path: /a/0, value: o}]"},
      {"{a: null}", "{}", "[{op: remove, path: /a}]"},
  }));
  Arena arena;
  CHECK(diff(yaml(before), yaml(after), arena) == yaml(want));
}

TEST_CASE("a diff, applied, gives the changed value") {
  Arena arena;
  testing::RandomValues random(1, arena);
  for (int round = 0; round < 2000; ++round) {
    const Value before = random.object();
    const Value after = random.changed(before);
    CAPTURE(before, after);
    REQUIRE(must(apply_patch(before, diff(before, after, arena), arena)) == after);
  }
}

}  // namespace
}  // namespace usher
