#include "engine/formats/classic/validate/pattern_trie.h"

#include <algorithm>

#include "engine/value/json.h"

namespace usher::validate {
namespace {

using context::Anchor;

// A map that a value fits when it fits each field by itself.
bool is_plain_map(const PatternNode& part) {
  return part.kind == PatternNode::Kind::kMap &&
         std::ranges::all_of(part.fields, [](const PatternNode::Field& field) {
           const Anchor anchor = field.key.anchor;
           return !field.wildcard && (anchor == Anchor::kNone || anchor == Anchor::kEquality ||
                                      anchor == Anchor::kNegation);
         });
}

}  // namespace

std::uint32_t PatternTrie::field_of(std::uint32_t at, std::string_view key) {
  const auto [known, is_new] =
      fields_.try_emplace({at, key}, static_cast<std::uint32_t>(nodes_.size()));
  if (is_new) {
    nodes_[at].fields.push_back({std::string(key), known->second});
    nodes_.emplace_back();
  }
  return known->second;
}

void PatternTrie::merge(std::uint32_t at, const PatternNode& part, std::uint32_t pattern) {
  if (is_plain_map(part)) {
    nodes_[at].want_map.push_back(pattern);
    for (const PatternNode::Field& field : part.fields) {
      const std::uint32_t below = field_of(at, field.key.name);
      const bool is_required = field.key.anchor == Anchor::kNone;
      if (is_required) nodes_[below].want_value.push_back(pattern);
      if (field.key.anchor == Anchor::kNegation) {
        nodes_[below].want_nothing.push_back(pattern);
      } else if (!is_required || field.node.source.as_string() != "*") {
        merge(below, field.node, pattern);
      }
    }
  } else if (!part.items.empty() && is_plain_map(part.items[0])) {
    nodes_[at].want_list.push_back(pattern);
    if (nodes_[at].items == 0) {
      nodes_[at].items = static_cast<std::uint32_t>(nodes_.size());
      nodes_.emplace_back();
    }
    merge(nodes_[at].items, part.items[0], pattern);
  } else {
    std::vector<Leaf>& leaves = nodes_[at].leaves;
    const auto [known, is_new] = leaves_.try_emplace({at, to_json(part.source)}, leaves.size());
    if (is_new) leaves.push_back({part.scalar, part.source.is_scalar() ? nullptr : &part, {}});
    leaves[known->second].patterns.push_back(pattern);
  }
}

struct PatternTrie::Walker {
  const std::vector<Node>& nodes;
  std::span<bool> doubts;
  Arena& arena;

  void doubt(const Patterns& patterns) const {
    if (patterns.empty()) return;
    arena.charge(patterns.size() / 8);
    for (const std::uint32_t pattern : patterns) doubts[pattern] = true;
  }

  // A scalar pattern is in doubt of a list, each item of which must fit it.
  bool fits(const Leaf& leaf, Value value) const {
    return leaf.whole != nullptr ? is_met(*leaf.whole, value, arena)
                                 : value.is_scalar() && leaf.scalar.matches(value, arena);
  }

  void walk(const Node& node, Value value) const {
    arena.charge(1 + node.leaves.size() + node.fields.size() * (1 + value.steps_to_find()));
    for (const Leaf& leaf : node.leaves) {
      if (!fits(leaf, value)) doubt(leaf.patterns);
    }
    if (!value.is_array()) doubt(node.want_list);
    if (node.items != 0) {
      for (const Value item : value.items()) walk(nodes[node.items], item);
    }
    if (!value.is_object()) return doubt(node.want_map);
    for (const Branch& branch : node.fields) {
      const Node& below = nodes[branch.node];
      const Value* field = value.find(branch.key);
      if (field == nullptr || field->is_null()) doubt(below.want_value);
      if (field == nullptr) continue;
      doubt(below.want_nothing);
      walk(below, *field);
    }
  }
};

std::span<const bool> PatternTrie::doubts(Value object, Arena& arena) const {
  const std::span<bool> doubts = arena.make<bool>(size_);
  Walker{nodes_, doubts, arena}.walk(nodes_[0], object);
  return doubts;
}

}  // namespace usher::validate
