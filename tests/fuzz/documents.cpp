// YAML and JSON: what is read is written back whole, and a diff between two documents applies.
#include <cassert>
#include <map>

#include <re2/re2.h>
#include <simdjson.h>

#include "engine/value/build.h"
#include "engine/value/json.h"
#include "engine/value/json_patch.h"
#include "engine/value/salvage.h"
#include "engine/value/text.h"
#include "engine/value/yaml_pieces.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/yaml_readings.h"

namespace usher::fuzz {
namespace {

bool is_same(Value ours, simdjson::dom::element theirs) {
  if (theirs.is_null()) return ours.is_null();
  if (theirs.is_bool()) return ours == Value::boolean(bool(theirs));
  if (theirs.is_int64()) return ours.is_int() && ours.as_int() == std::int64_t(theirs);
  if (theirs.is_number()) return ours.is_double() && ours.as_double() == double(theirs);
  if (theirs.is_string()) return ours == Value::string(std::string_view(theirs));
  if (theirs.is_array()) {
    std::size_t count = 0;
    for (const simdjson::dom::element item : simdjson::dom::array(theirs)) {
      if (count == ours.items().size() || !is_same(ours.items()[count++], item)) return false;
    }
    return ours.is_array() && count == ours.size();
  }
  std::map<std::string_view, simdjson::dom::element> last;
  for (const auto [key, member] : simdjson::dom::object(theirs)) last[key] = member;
  return ours.is_object() && ours.size() == last.size() &&
         std::ranges::all_of(last, [&](const auto& member) {
           return ours.find(member.first) != nullptr && is_same(ours[member.first], member.second);
         });
}

// simdjson is the judge, but for what Go reads and it refuses.
void check_json(std::string_view input, Arena& arena) {
  const auto ours = parse_json(input, arena);
  if (ours) assert(parse_json(to_json(*ours), arena) == *ours);
  simdjson::dom::parser parser;
  simdjson::dom::element theirs;
  if (parser.allocate(input.size(), kMaxDepth) != simdjson::SUCCESS) return;
  const auto error = parser.parse(std::string(input)).get(theirs);
  if (error == simdjson::SUCCESS) {
    assert(ours && is_same(*ours, theirs));
  } else {
    assert(!ours || !is_utf8(input) || RE2::PartialMatch(input, R"(\d{19}|\\u[dD])"));
  }
}

void add_opened(const Node& document, std::vector<Node>& found) {
  const Node list = document.value().is_array() ? document : document["items"];
  if (!list.value().is_array()) return found.push_back(document);
  std::ranges::move(list.items(), std::back_inserter(found));
}

// If every piece parses, they hold what the whole does, in the same places.
void check_pieces(std::string_view input, const std::vector<Node>& documents) {
  std::vector<Node> whole;
  std::vector<Node> pieced;
  for (const Node& document : documents) add_opened(document, whole);
  for (const YamlPiece& piece : cut_yaml(input, 4, [](Value) { return true; }, [] {})) {
    const auto parsed = parse_yaml_piece(input, piece, "f.yaml");
    if (!parsed) return;
    for (const Node& document : *parsed) add_opened(document, pieced);
  }
  assert(std::ranges::equal(whole, pieced, [](const Node& a, const Node& b) {
    return a.value() == b.value() &&
           (!a || a.where().line == 0 || a.where().line == b.where().line);
  }));
}

}  // namespace
}  // namespace usher::fuzz

void usher::fuzz::run(std::string_view input) {
  Arena arena;
  arena.set_budget(budget());
  check_json(input, arena);
  const Result<Value> whole = parse_json(input, arena);
  const Result<Value> salvaged = salvage_json(input, 1, arena);
  assert(!whole || (salvaged == whole && !is_partial(*salvaged)));

  const auto documents = parse_yaml(input, "f.yaml");
  if (!documents) return static_cast<void>(render(documents.error(), input));
  for (const Node& document : *documents) charge_tree(document.value(), arena);
  if (!contains(input, "*")) {
    const auto [by_lines, by_libyaml] = testing::both_readings(input);
    assert(by_lines == by_libyaml);
  }
  check_pieces(input, *documents);
  Value previous = sample();
  for (const Node& document : *documents) {
    const Value value = document.value();
    // As JSON, since bytes that are not UTF-8 are replaced in both forms.
    const auto again = parse_yaml(to_yaml(value), "again.yaml");
    assert(again && again->size() == 1);
    assert(parse_json(to_json(again->front().value()), arena) == parse_json(to_json(value), arena));

    assert(apply_patch(previous, diff(previous, value, arena), arena) == value);
    std::ignore = apply_patch(previous, value, arena, PatchDialect::kPolicy);
    previous = value;
  }
}
