#include "offline/as_sent.h"

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "engine/kube/object.h"
#include "engine/kube/quantity.h"
#include "engine/value/build.h"
#include "engine/value/json.h"
#include "engine/value/text.h"

namespace usher::offline {
namespace {

using Type = kube::Schema::Type;

bool has_type(const kube::Schema* schema, Type type) {
  return schema != nullptr && schema->type == type;
}

Value decoded(Value value, const kube::Schema* schema, Arena& arena) {
  if (value.is_null()) return value;
  if (value.is_scalar()) {
    if (schema == nullptr || !schema->is_quantity) return value;
    const auto quantity = kube::Quantity::parse(
        value.is_string() ? std::string(trim(value.as_string())) : to_json(value));
    return quantity ? make_string(quantity->to_string(), arena) : value;
  }
  if (value.is_array()) {
    ArrayBuilder items(arena, value.size());
    for (const Value item : value.items())
      items.push(decoded(item, schema != nullptr ? schema->element : nullptr, arena));
    return items.build();
  }
  ObjectBuilder members(arena, value.size());
  for (const auto& [key, member] : value.members()) {
    const kube::Schema* field = schema != nullptr ? schema->field(key) : nullptr;
    // A label with no value is there, and empty.
    const bool is_blank =
        member.is_null() && has_type(schema, Type::kMap) && has_type(field, Type::kString);
    const Value kept = is_blank ? Value::string("") : decoded(member, field, arena);
    const bool is_omitted = !has_type(schema, Type::kMap) && !kept.is_scalar() &&
                            kept.size() == 0 &&
                            (has_type(field, Type::kList) || has_type(field, Type::kMap));
    if (!kept.is_null() && !is_omitted) members.add(key, kept);
  }
  return value.is_indexed() ? members.build_unique() : members.build();
}

Value with_string_data_folded(Value secret, Arena& arena) {
  ObjectBuilder data(arena);
  data.append(secret["data"].members());
  for (const auto& [key, text] : secret["stringData"].members())
    data.add(key, make_string(base64_encode(text.is_string() ? std::string(text.as_string())
                                                             : to_json(text)),
                              arena));
  return data.empty()
             ? secret
             : with(without(secret, "stringData", arena), "data", data.build_unique(), arena);
}

// Finds what the items of a changed list were.
class Places {
 public:
  Places(Value sent, Value changed)
      : before_(sent.items()), kept_its_length_(sent.size() == changed.size()) {}

  // The place in the list that was sent, or its end.
  std::size_t of(Value item, std::size_t index) {
    if (index < before_.size() && before_[index].same_as(item)) return index;
    if (by_identity_.empty()) {
      for (std::size_t place = 0; place < before_.size(); ++place)
        by_identity_[identity_of(before_[place])].push_back(place);
    }
    const auto found = by_identity_.find(identity_of(item));
    if (found == by_identity_.end()) return kept_its_length_ ? index : before_.size();
    const auto equal =
        std::ranges::find(found->second, item, [&](std::size_t place) { return before_[place]; });
    return equal != found->second.end() ? *equal : found->second.front();
  }

 private:
  static std::string identity_of(Value item) {
    return item["name"].is_null() ? to_json(item, {.sort_keys = true})
                                  : "=" + to_json(item["name"]);
  }

  const std::span<const Value> before_;
  const bool kept_its_length_;
  std::map<std::string, std::vector<std::size_t>> by_identity_;
};

Value respelt(Value written, Value sent, Value changed, Arena& arena) {
  if (changed.same_as(sent) || changed == sent) return written;
  if (changed.is_scalar() || written.type() != changed.type() ||
      (changed.is_array() && written.size() != sent.items().size()))
    return changed;
  if (changed.is_array()) {
    ArrayBuilder items(arena, changed.size());
    Places places(sent, changed);
    for (const Value item : changed.items()) {
      const std::size_t place = places.of(item, items.size());
      items.push(place < written.size()
                     ? respelt(written.items()[place], sent.items()[place], item, arena)
                     : item);
    }
    return items.build();
  }
  const MemberIndex in_written(written), in_sent(sent), in_changed(changed);
  ObjectBuilder members(arena, changed.size());
  for (const auto& [key, value] : written.members()) {
    const Value* before = in_sent.find(key);
    if (const Value* now = in_changed.find(key)) {
      members.add(key, respelt(value, before != nullptr ? *before : Value(), *now, arena));
    } else if (before == nullptr) {
      members.add(key, value);
    }
  }
  for (const auto& [key, value] : changed.members()) {
    if (in_written.find(key) != nullptr) continue;
    const Value* before = in_sent.find(key);
    if (before == nullptr) members.add(key, value);
    if (before != nullptr && *before != value)
      members.add(key, respelt(Value::object(), *before, value, arena));
  }
  return members.build();
}

}  // namespace

Value as_sent(Value manifest, Arena& arena) {
  const kube::GroupVersionKind kind = kube::gvk_of(manifest);
  const Value object = decoded(manifest, &kube::schema_for(kind), arena);
  if (kind.group.empty() && kind.kind == "Secret") return with_string_data_folded(object, arena);
  // The one optional list that is sent even when it is null.
  if (kind.group == "rbac.authorization.k8s.io" && kind.kind.ends_with("Role") &&
      object["rules"].is_null())
    return with(object, "rules", manifest["rules"], arena);
  if (!kind.is_namespace() || kube::name_of(object).empty()) return object;
  return with_path(object, {"metadata", "labels", kube::kNameLabel}, object["metadata"]["name"],
                   arena);
}

Value as_written(Value manifest, Value sent, Value changed, Arena& arena) {
  const Value merged = respelt(manifest, sent, changed, arena);
  // A change to what stringData gave would be undone by it.
  const bool is_secret = manifest["stringData"].size() > 0;
  return is_secret && as_sent(merged, arena)["data"] != as_sent(changed, arena)["data"] ? changed
                                                                                        : merged;
}

}  // namespace usher::offline
