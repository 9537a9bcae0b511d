#include "engine/value/prune.h"

#include "engine/value/json.h"
#include "tests/support/testing.h"

namespace usher {
namespace {

using testing::yaml;

bool drops_hollow(std::string_view /*key*/, Value value) { return is_hollow(value); }

TEST_CASE("pruning works from the leaves up, and keeps the order") {
  struct Row {
    const char* name;
    Pruning pruning;
    const char* want;
  };
  const Row row = GENERATE(values<Row>({
      {"members", {.drops = drops_hollow}, R"({"z":"","list":[null,{},0]})"},
      {"items too", {.drops = drops_hollow, .drops_items = true}, R"({"z":"","list":[0]})"},
      {"a spared key",
       {.drops = drops_hollow, .spares = [](std::string_view key) { return key == "b"; }},
       R"({"z":"","a":{"b":{"c":null}},"list":[null,{},0]})"},
  }));
  CAPTURE(row.name);
  Arena arena;
  const Value given = yaml("{z: '', a: {b: {c: null}}, list: [null, {d: []}, 0]}");
  CHECK(to_json(prune(given, row.pruning, arena)) == row.want);
}

TEST_CASE("the root is never pruned away") {
  Arena arena;
  CHECK(to_json(prune(yaml("{a: {}}"), {.drops = drops_hollow}, arena)) == "{}");
}

TEST_CASE("without_nulls keeps what is empty, and the nulls of a list") {
  Arena arena;
  CHECK(to_json(without_nulls(yaml("{a: null, b: [null, {c: null}], d: []}"), arena)) ==
        R"({"b":[null,{}],"d":[]})");
}

}  // namespace
}  // namespace usher
