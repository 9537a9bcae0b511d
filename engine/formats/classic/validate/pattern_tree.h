#pragma once
#include <string>
#include <vector>

#include "engine/formats/classic/context/anchor.h"
#include "engine/formats/classic/context/scalar_pattern.h"
#include "engine/formats/classic/validate/pattern.h"

// The compiled form of a Pattern, shared by its compiler and its matcher.
namespace usher::validate {

// Keys may hold wildcards only in the labels and annotations of a `metadata`.
enum class Place { kAnywhere, kMetadata, kLabels };

struct PatternNode {
  enum class Kind { kScalar, kMap, kList, kSlot };
  struct Field;

  Kind kind = Kind::kScalar;
  Value source;
  context::ScalarPattern scalar;
  // In the order in which they are tried, which decides the path of a failure: conditions, the
  // other anchors, and then plain keys, of which those with anchors below them come first.
  std::vector<Field> fields;
  std::size_t anchors = 0;     // how many of the fields come before the plain ones
  bool asks_for_keys = false;  // whether any is a condition or an existence anchor
  bool holds_anchor = false;   // at any depth
  std::vector<PatternNode> items;
  std::size_t slot = 0;
  Place place = Place::kAnywhere;
  Location where;
};

struct PatternNode::Field {
  std::string_view written;
  context::AnchoredKey key;
  bool wildcard = false;
  PatternNode node;
};

struct Pattern::Tree {
  Document source;
  context::Slots slots;
  PatternNode root;
};

// Whether `value` fits a part that has no slot, with none of its anchors unmet.
bool is_met(const PatternNode& part, Value value, Arena& arena);

// Compiles what a slot gave, taking its text as it is. The result borrows `value` and lives outside
// the arena: its size is added to `bytes`, for all of which the budget must have room.
PatternNode compile_filled(Value value, Place place, std::uint64_t& bytes, Arena& arena);

}  // namespace usher::validate
