// YAML and JSON: what is read is written back whole, and a diff between two documents applies.
#include <cassert>

#include "engine/value/build.h"
#include "engine/value/json.h"
#include "engine/value/json_patch.h"
#include "tests/fuzz/fuzz.h"

void usher::fuzz::run(std::string_view input) {
  Arena arena;
  arena.set_budget(budget());
  if (const auto value = parse_json(input, arena))
    assert(parse_json(to_json(*value), arena) == *value);

  const auto documents = parse_yaml(input, "f.yaml");
  if (!documents) return static_cast<void>(render(documents.error(), input));
  Value previous = sample();
  for (const Node& document : *documents) {
    const Value value = document.value();
    charge_tree(value, arena);
    // As JSON, since bytes that are not UTF-8 are replaced in both forms.
    const auto again = parse_yaml(to_yaml(value), "again.yaml");
    assert(again && again->size() == 1);
    assert(parse_json(to_json(again->front().value()), arena) == parse_json(to_json(value), arena));

    assert(apply_patch(previous, diff(previous, value, arena), arena) == value);
    std::ignore = apply_patch(previous, value, arena, PatchDialect::kPolicy);
    previous = value;
  }
}
