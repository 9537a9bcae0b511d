#include "engine/kube/schema_check.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "engine/kube/object.h"
#include "engine/kube/quantity.h"
#include "engine/value/build.h"
#include "engine/value/text.h"

namespace usher::kube {
namespace {

// Empty when the value fits.
std::string_view what_is_wanted(const Schema& schema, Value value) {
  using enum Schema::Type;
  const auto unless = [](bool fits, std::string_view wanted) { return fits ? "" : wanted; };
  const bool whole =
      value.is_int() || (value.is_number() && std::trunc(value.as_double()) == value.as_double());
  if (schema.is_quantity)
    return unless(value.is_number() || Quantity::parse(trim(value.as_string())), "a quantity");
  switch (schema.type) {
    case kString:
      return unless(value.is_string(), "text");
    case kInteger:
      return unless(whole, "a whole number");
    case kNumber:
      return unless(value.is_number(), "a number");
    case kBoolean:
      return unless(value.is_bool(), "true or false");
    case kIntOrString:
      return unless(whole || value.is_string(), "a whole number or text");
    case kList:
      return unless(value.is_array(), "a list");
    case kMap:
    case kStruct:
      return unless(value.is_object(), "a map");
    case kAny:
      return "";
  }
  return "";
}

class ChangeCheck {
 public:
  ChangeCheck(UnknownFields unknown, Arena& meter) : unknown_(unknown), meter_(meter) {}

  // The path in a fault grows as that returns, so a change that fits builds no text.
  Result<void> check(Value before, Value after, const Schema* schema) {
    meter_.charge();
    if (schema == nullptr || after.is_null() || after.same_as(before)) return {};
    if (const std::string_view wanted = what_is_wanted(*schema, after); !wanted.empty()) {
      // It is the manifest's own fault.
      if (!before.is_null() && !what_is_wanted(*schema, before).empty()) return {};
      return fail(
          fmt::format(" takes {}, and was given a value of type {}", wanted, type_name(after)));
    }
    const std::span<const Value> old_items = before.items();
    meter_.charge(after.items().size() / 8);
    for (std::size_t i = 0; i < after.items().size(); ++i) {
      const Value item = after.items()[i];
      const Value placed = i < old_items.size() ? old_items[i] : Value();
      if (placed.same_as(item)) continue;
      const auto fits = check_item(placed, item, old_items, schema->element);
      if (!fits) return fail(fmt::format("[{}]{}", i, fits.error().message));
    }
    const MemberIndex old_members(before);
    for (std::size_t i = 0; i < after.members().size(); ++i) {
      const auto& [key, value] = after.members()[i];
      // A change shares the members that it leaves alone, mostly in their places.
      if (i < before.members().size() && before.members()[i].key.begin() == key.begin() &&
          before.members()[i].key.size() == key.size() && before.members()[i].value.same_as(value))
        continue;
      const Value* old = old_members.find(key);
      const Schema* field = schema->field(key);
      if (field == nullptr && old == nullptr && !value.is_null() &&
          schema->type == Schema::Type::kStruct && unknown_ == UnknownFields::kRefuse)
        return fail(fmt::format(" has no field \"{}\"", key));
      const auto fits = check(old != nullptr ? *old : Value(), value, field);
      if (!fits) return fail(fmt::format(".{}{}", key, fits.error().message));
    }
    return {};
  }

 private:
  // Others may have been put in front of the item. What it was matters only to excuse a fault, so
  // only then is it sought.
  Result<void> check_item(Value placed, Value item, std::span<const Value> old_items,
                          const Schema* schema) {
    const auto is_namesake = [name = item["name"]](Value old) {
      return !name.is_null() && old["name"] == name;
    };
    const bool is_in_place = is_namesake(placed);
    Result<void> fits = check(is_in_place ? placed : Value(), item, schema);
    if (fits || old_items.empty()) return fits;
    meter_.charge(old_items.size() / 4);
    if (std::ranges::any_of(old_items, [item](Value old) { return old.same_as(item); })) return {};
    if (is_in_place) return fits;
    const auto found = std::ranges::find_if(old_items, is_namesake);
    return check(found != old_items.end() ? *found : placed, item, schema);
  }

  const UnknownFields unknown_;
  Arena& meter_;
};

}  // namespace

Result<void> check_change(Value before, Value after, UnknownFields unknown, Arena& meter) {
  if (after.same_as(before)) return {};
  const auto fits = ChangeCheck(unknown, meter).check(before, after, &schema_for(gvk_of(after)));
  return fits ? fits : fail(std::string(after["kind"].as_string()) + fits.error().message);
}

}  // namespace usher::kube
