#include <algorithm>

#include "engine/context/references.h"
#include "engine/kube/wildcard.h"
#include "engine/validate/pattern_tree.h"

namespace usher::validate {
namespace {

using context::Anchor;
using context::AnchoredKey;
using context::FieldPath;
using context::operator/;

bool holds_anchor(Value value) {
  return std::ranges::any_of(value.items(), holds_anchor) ||
         std::ranges::any_of(value.members(), [](const Member& member) {
           return AnchoredKey::parse(member.key).anchor != Anchor::kNone ||
                  holds_anchor(member.value);
         });
}

void order_fields(PatternNode& map) {
  using Field = PatternNode::Field;
  const auto group = [](const Field& field) {
    if (field.key.anchor != Anchor::kNone && field.key.anchor != Anchor::kGlobal) return 0;
    return field.key.anchor == Anchor::kGlobal || holds_anchor(field.node.source) ? 1 : 2;
  };
  std::ranges::sort(map.fields, [&](const Field& a, const Field& b) {
    if (group(a) != group(b)) return group(a) < group(b);
    return group(a) == 1 ? a.written > b.written : a.written < b.written;
  });
  map.anchors = std::ranges::count(map.fields, 0, group);
}

Place place_below(Place place, std::string_view name) {
  if (place == Place::kMetadata && (name == "labels" || name == "annotations"))
    return Place::kLabels;
  return name == "metadata" ? Place::kMetadata : Place::kAnywhere;
}

bool has_template(Value value) {
  return context::needs_rendering(value.as_string()) ||
         std::ranges::any_of(value.members(), context::needs_rendering, &Member::key);
}

Result<void> check_anchor(const Node& member, Anchor anchor) {
  if (anchor == Anchor::kAddIfAbsent) {
    return fail(member.key_where(), "+( ) belongs in a patch, not in a pattern");
  }
  if (anchor == Anchor::kExistence && member.value().items().empty()) {
    return fail(member.key_where(), "^( ) needs a list of the items that must exist");
  }
  return {};
}

// Without slots, it takes the text as it is and refuses nothing.
struct Builder {
  context::Slots* slots = nullptr;
  context::Compiler* compiler = nullptr;

  Result<PatternNode> build(const Node& node, Place place, const FieldPath& path) const {
    using Kind = PatternNode::Kind;
    PatternNode out{.source = node.value(), .place = place, .where = node.where()};
    if (slots != nullptr && has_template(node.value())) {
      out.kind = Kind::kSlot;
      USHER_TRY(out.slot, slots->add(node, *compiler, path));
    } else if (node.value().is_scalar()) {
      out.scalar = context::ScalarPattern(node.value());
    } else if (node.value().is_array()) {
      out.kind = Kind::kList;
      for (const Node& item : node.items()) {
        USHER_TRY(PatternNode built, build(item, Place::kAnywhere, path / out.items.size()));
        out.items.push_back(std::move(built));
      }
    } else {
      out.kind = Kind::kMap;
      USHER_CHECK(build_fields(node, path, out));
    }
    return out;
  }

  Result<void> build_fields(const Node& node, const FieldPath& path, PatternNode& map) const {
    for (const Node& member : node.members()) {
      const std::string_view written = node.value().members()[map.fields.size()].key;
      AnchoredKey key = AnchoredKey::parse(written);
      if (slots != nullptr) USHER_CHECK(check_anchor(member, key.anchor));
      if (key.anchor == Anchor::kAddIfAbsent) key = {Anchor::kNone, written};
      USHER_TRY(PatternNode built, build(member, place_below(map.place, key.name), path / written));
      const bool wildcard = map.place == Place::kLabels && kube::has_wildcard(key.name);
      map.fields.push_back({written, key, wildcard, std::move(built)});
      map.asks_for_keys |= key.anchor == Anchor::kCondition || key.anchor == Anchor::kExistence;
    }
    order_fields(map);
    return {};
  }
};

}  // namespace

PatternNode compile_filled(Value value, Place place) {
  if (value.is_scalar()) return {.source = value, .scalar = context::ScalarPattern(value)};
  return *Builder().build(Node(Document(value, nullptr), ""), place, {});
}

Result<Pattern> Pattern::compile(const Node& node, context::Compiler& compiler,
                                 const FieldPath& path) {
  USHER_TRY(const Node resolved, context::resolve_references(node));
  auto tree = std::make_shared<Tree>();
  tree->source = resolved.document();
  const Builder builder{&tree->slots, &compiler};
  const Place place = path.empty() ? Place::kAnywhere : place_below(Place::kAnywhere, path.back());
  USHER_TRY(tree->root, builder.build(resolved, place, path));
  Pattern out;
  out.tree_ = std::move(tree);
  return out;
}

}  // namespace usher::validate
