#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "engine/formats/classic/mutate/merge_tree.h"
#include "engine/kube/object.h"
#include "engine/kube/wildcard.h"
#include "engine/value/build.h"

namespace usher::mutate {
namespace {

using Directive = PatchNode::Directive;
using Kind = PatchNode::Kind;
using Mode = PatchNode::Field::Mode;
using kube::Schema;

// Nothing stands for a field that is absent.
using Maybe = std::optional<Value>;

enum class Status { kDone, kUnmet, kGlobalUnmet };

struct Merged {
  Status status = Status::kDone;
  Maybe value;

  bool done() const { return status == Status::kDone; }
};

PatchNode from_data(Value value, Arena& arena) {
  PatchNode node{.source = value, .is_data = true};
  if (value.is_scalar()) return node;
  node.kind = value.is_array() ? Kind::kList : Kind::kMap;
  arena.charge_bytes(value.size() * sizeof(PatchNode::Field));
  for (const Value item : value.items()) node.items.push_back(from_data(item, arena));
  for (const auto& [key, member] : value.members()) {
    node.fields.push_back({.key = {key}, .node = from_data(member, arena)});
  }
  return node;
}

Maybe member_of(Value map, std::string_view key) {
  const Value* member = map.find(key);
  return member != nullptr ? Maybe(*member) : std::nullopt;
}

const Schema* schema_below(const Schema* schema, std::string_view key) {
  return schema != nullptr ? schema->field(key) : nullptr;
}

const Schema* element_of(const Schema* list) { return list != nullptr ? list->element : nullptr; }

class Merger {
 public:
  Merger(std::span<const Value> slots, context::Scope& scope)
      : slots_(slots), scope_(scope), arena_(scope.arena()) {}

  Result<Merged> merge(const PatchNode& node, Maybe current, const Schema* schema) {
    arena_.charge();
    const Value old = current.value_or(Value());
    if (node.kind == Kind::kSlot) {
      const Value data = as_wanted(slots_[node.slot], schema);
      if (old.is_null() && !data.is_null()) return Merged{.value = data};
      return merge(from_data(data, arena_), current, schema);
    }
    if (node.source.is_null()) return Merged{};
    const bool alike = old.is_scalar() ? node.source.is_scalar() : old.type() == node.source.type();
    if (!alike && !old.is_null() && node.directive == Directive::kMerge) {
      return fail(
          fmt::format("the patch has a value of type {} where the resource has one of type {}",
                      type_name(node.source), type_name(old)));
    }
    if (node.kind == Kind::kScalar) return Merged{.value = as_wanted(node.source, schema)};
    if (node.kind == Kind::kMap && node.is_data) return merge_data(node, old, schema);
    return node.kind == Kind::kMap ? merge_map(node, current, schema)
                                   : merge_list(node, current, schema);
  }

 private:
  // A number or a boolean is text in a label, and in any other field that holds only text.
  Value as_wanted(Value value, const Schema* schema) const {
    const bool wants_text = schema != nullptr && schema->type == Schema::Type::kString;
    return wants_text && (value.is_number() || value.is_bool())
               ? Value::string(context::as_text(value, arena_))
               : value;
  }

  std::string_view name_of(const PatchNode::Key& key) const {
    return key.slot ? context::as_text(slots_[*key.slot], arena_) : key.text;
  }

  Value value_of(const PatchNode& node) const {
    return node.kind == Kind::kSlot ? slots_[node.slot] : node.source;
  }

  Result<bool> holds(const PatchNode::Condition& condition, Value map) {
    Maybe value = member_of(map, name_of(condition.key));
    if (!value || !condition.pattern) return value.has_value();
    if (value->is_scalar()) value = Value::string(context::as_text(*value, arena_));
    validate::Pattern::Test& passes = tests_[&condition];
    if (!passes) {
      USHER_TRY(passes, condition.pattern->as_test(scope_));
    }
    return passes(*value);
  }

  Result<Merged> merge_map(const PatchNode& node, Maybe current, const Schema* schema) {
    const Value old = current.value_or(Value());
    for (const PatchNode::Condition& condition : node.conditions) {
      USHER_TRY(const bool met, holds(condition, old));
      if (!met) return Merged{condition.global ? Status::kGlobalUnmet : Status::kUnmet};
    }
    if (node.directive == Directive::kDelete) return Merged{};
    const bool replaces = node.directive == Directive::kReplace;
    Value map = replaces || !old.is_object() ? Value::object() : old;
    bool written = replaces;
    for (const PatchNode::Field& field : node.fields) {
      const std::string_view key = name_of(field.key);
      arena_.charge(map.size() / 8);
      const Maybe before = member_of(map, key);
      if (field.mode == Mode::kAddIfAbsent && old.find(key) != nullptr) continue;
      USHER_TRY(const Merged after, field.mode == Mode::kRemoveItems
                                        ? remove_items(field.node, before)
                                        : merge(field.node, before, schema_below(schema, key)));
      if (!after.done()) return after;
      written |= after.value || value_of(field.node).is_null();
      map = after.value ? with(map, key, *after.value, arena_) : without(map, key, arena_);
    }
    if (node.retain_keys.is_array()) map = retain(map, node.retain_keys);
    return Merged{.value = written || old.is_object() ? map : current};
  }

  // A map that a variable gave has no anchors, and may be large, so it merges in one pass.
  Result<Merged> merge_data(const PatchNode& node, Value old, const Schema* schema) {
    arena_.charge(old.size());
    const MemberIndex existing(old);
    ObjectBuilder all(arena_, old.size() + node.fields.size());
    all.append(old.members());
    for (const PatchNode::Field& field : node.fields) {
      const std::string_view key = field.key.text;
      const Value* before = existing.find(key);
      USHER_TRY(const Merged after,
                merge(field.node, before != nullptr ? Maybe(*before) : std::nullopt,
                      schema_below(schema, key)));
      all.add(key, after.value.value_or(Value()));
    }
    const MemberIndex patched(node.source);
    ObjectBuilder kept(arena_, all.size());
    for (const Member& member : all.build_unique().members()) {
      if (!member.value.is_null() || patched.find(member.key) == nullptr) kept.push(member);
    }
    return Merged{.value = kept.build()};
  }

  Value retain(Value map, Value keys) {
    ObjectBuilder kept(arena_, map.size());
    for (const Member& member : map.members()) {
      arena_.charge(keys.size());
      if (std::ranges::count(keys.items(), Value::string(member.key)) > 0) kept.push(member);
    }
    return kept.build();
  }

  Result<Merged> remove_items(const PatchNode& node, Maybe list) {
    if (!list || !list->is_array()) return Merged{.value = list};
    USHER_TRY(const Merged merged, merge(node, std::nullopt, nullptr));
    const Value unwanted = merged.value.value_or(Value());
    ArrayBuilder kept(arena_, list->size());
    for (const Value item : list->items()) {
      charge_tree(unwanted, arena_);
      if (std::ranges::count(unwanted.items(), item) == 0) kept.push(item);
    }
    return Merged{.value = kept.build()};
  }

  // The value that a list item gives to a plain key.
  Maybe plain_value(const PatchNode& item, std::string_view key) const {
    if (item.kind == Kind::kSlot) return member_of(slots_[item.slot], key);
    for (const PatchNode::Field& field : item.fields) {
      if (field.mode == Mode::kSet && field.key.text == key) return value_of(field.node);
    }
    return std::nullopt;
  }

  // The merge keys that a patch's item gives. The first must agree, and the others too, as given or
  // as an API server would fill them in.
  std::span<const Member> keys_given(const PatchNode& item,
                                     std::span<const std::string_view> keys) {
    ArenaList<Member> given(arena_, keys.size());
    for (const std::string_view key : keys) {
      if (const Maybe value = plain_value(item, key)) given.push({key, *value});
      if (given.empty()) break;
    }
    return given.view();
  }

  static bool has_keys(Value item, std::span<const Member> given) {
    return std::ranges::all_of(given, [&](const Member& part) {
      const Value own = kube::merge_key_of(item, part.key);
      return part.value == own || (part.key != given[0].key && own.is_null());
    });
  }

  // An item with anchors edits each item that meets them, or only those that its own `name` and
  // merge keys fit. With a global anchor it edits none, and asks that one meet it.
  Result<Status> edit_items(const PatchNode& edit, const Maybe& list, std::vector<Value>& items,
                            const Schema* schema) {
    const Schema* element = element_of(schema);
    if (edit.has_global && !list) {
      USHER_TRY(const Merged merged, merge(edit, std::nullopt, element));
      return merged.status == Status::kGlobalUnmet ? merged.status : Status::kDone;
    }
    const Maybe name = plain_value(edit, "name");
    std::span<const Member> keys =
        schema != nullptr ? keys_given(edit, schema->merge_keys) : std::span<const Member>();
    // An item that is picked by a condition may be given a key that no item has yet.
    const auto is_keyed = [&](Value item) { return has_keys(item, keys); };
    if (!keys.empty() && (keys[0].key == "name" ||
                          (!edit.conditions.empty() && std::ranges::none_of(items, is_keyed))))
      keys = {};
    bool met = false, unmet = false;
    std::vector<Value> edited;
    for (const Value item : items) {
      const Value own_name = item["name"];
      arena_.charge();
      Merged merged{Status::kUnmet};
      if (item.is_object() && is_keyed(item) &&
          (!name || kube::wildcard_match(name->as_string(), own_name.as_string(), &arena_))) {
        USHER_TRY(merged, merge(edit, item, element));
      }
      met |= merged.done();
      unmet |= merged.status == Status::kGlobalUnmet;
      if (!merged.done() || edit.has_global) {
        edited.push_back(item);
      } else if (merged.value) {
        const Value named = own_name.is_null() ? without(*merged.value, "name", arena_)
                                               : with(*merged.value, "name", own_name, arena_);
        edited.push_back(name ? named : *merged.value);
      }
    }
    items = std::move(edited);
    return unmet && !met ? Status::kGlobalUnmet : Status::kDone;
  }

  Result<std::size_t> find_item(const PatchNode& wanted, std::span<const Value> items,
                                std::span<const std::string_view> keys) {
    arena_.charge(items.size());
    if (keys.empty()) return std::ranges::find(items, value_of(wanted)) - items.begin();
    const std::span<const Member> given = keys_given(wanted, keys);
    if (given.empty())
      return fail(fmt::format("an item of a list that merges by \"{}\" lacks that key", keys[0]));
    // A foreach searches the list for each of its items, whose names mostly differ at their end.
    const std::string_view name = keys[0] == "name" ? given[0].value.as_string() : "";
    const auto is_it = [&](Value item) {
      if (name.empty()) return has_keys(item, given);
      const std::string_view own = item["name"].as_string();
      return own.size() == name.size() && own.back() == name.back() && has_keys(item, given);
    };
    return std::ranges::find_if(items, is_it) - items.begin();
  }

  // New items take the places that they have in the patch, counted from the front; the items that
  // exist fill the rest, in their order.
  Result<Value> merge_items(std::span<const PatchNode* const> patches, std::vector<Value> items,
                            const Schema* list) {
    std::vector<std::pair<std::size_t, Value>> added;
    std::size_t place = 0;
    for (const PatchNode* patch : patches) {
      if (patch->source.is_object() && patch->source.size() == 0 && !patch->is_data) continue;
      std::size_t found = items.size();
      if (list != nullptr && list->merges) {
        USHER_TRY(found, find_item(*patch, items, list->merge_keys));
      }
      const bool exists = found < items.size();
      USHER_TRY(Merged merged,
                merge(*patch, exists ? Maybe(items[found]) : std::nullopt, element_of(list)));
      if (patch->kind == Kind::kScalar) merged.value = patch->source;
      if (!merged.value) {
        if (exists) items.erase(items.begin() + static_cast<std::ptrdiff_t>(found));
        continue;
      }
      if (exists) items[found] = *merged.value;
      if (!exists) added.emplace_back(place, *merged.value);
      ++place;
    }
    for (const auto& [at, item] : added) {
      items.insert(items.begin() + static_cast<std::ptrdiff_t>(std::min(at, items.size())), item);
    }
    ArrayBuilder out(arena_, items.size());
    out.append(items);
    return out.build();
  }

  Result<Merged> merge_list(const PatchNode& node, Maybe current, const Schema* schema) {
    if (node.directive == Directive::kDelete) return Merged{};
    const auto old = current.value_or(Value()).items();
    arena_.charge(old.size() / 8);
    std::vector<Value> items(old.begin(), old.end());
    std::vector<const PatchNode*> plain;
    for (const PatchNode& item : node.items) {
      if (!item.has_anchor || item.kind != Kind::kMap) {
        plain.push_back(&item);
        continue;
      }
      USHER_TRY(const Status status, edit_items(item, current, items, schema));
      if (status != Status::kDone) return Merged{status};
    }
    const bool only_edits = plain.empty() && !node.items.empty();
    const bool merges = schema != nullptr && schema->merges && node.directive == Directive::kMerge;
    if (!merges && !only_edits) items.clear();
    USHER_TRY(const Value list, merge_items(plain, std::move(items), schema));
    const bool says_nothing =
        list.size() == 0 && !node.items.empty() && (old.empty() || (!merges && !only_edits));
    return Merged{.value = says_nothing ? current : list};
  }

  std::span<const Value> slots_;
  // A condition is asked of every item of a list, so it is kept from its first use.
  std::map<const PatchNode::Condition*, validate::Pattern::Test> tests_;
  context::Scope& scope_;
  Arena& arena_;
};

}  // namespace

Result<Value> MergePatch::apply(Value object, context::Scope& scope) const {
  const auto slots = tree_->slots.fill(scope);
  if (!slots) return fail("variable substitution failed: " + slots.error().message);
  // A custom controller has its template where a Deployment has.
  const kube::GroupVersionKind kind = kube::gvk_of(object);
  const bool is_custom_controller =
      !scope.inputs().template_path().empty() && kube::builtin_schema(kind) == nullptr;
  const Schema& schema = kube::schema_for(
      is_custom_controller ? kube::GroupVersionKind{"apps", "v1", "Deployment"} : kind);
  const auto merged = Merger(*slots, scope).merge(tree_->root, object, &schema);
  if (!merged) return fail("failed to patch resource: " + merged.error().message);
  return merged->done() ? merged->value.value_or(Value()) : object;
}

}  // namespace usher::mutate
