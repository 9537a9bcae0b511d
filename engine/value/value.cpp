#include "engine/value/value.h"

#include <algorithm>
#include <cmath>

#include "engine/value/build.h"

namespace usher {
namespace {

bool equal_objects(Value a, Value b) {
  const MemberIndex others(b);
  return std::ranges::all_of(a.members(), [&](const Member& member) {
    const Value* other = others.find(member.key);
    return other != nullptr && member.value == *other;
  });
}

}  // namespace

bool operator==(Value a, Value b) {
  if (a.same_as(b)) return true;
  if (a.is_number() && b.is_number()) {
    if (a.is_double()) a = whole_or_real(a.as_double());
    if (b.is_double()) b = whole_or_real(b.as_double());
    return a.same_as(b);
  }
  if (a.type() != b.type() || a.size() != b.size()) return false;
  if (a.is_string()) return a.as_string() == b.as_string();
  if (a.is_array()) return std::ranges::equal(a.items(), b.items());
  return a.is_object() && equal_objects(a, b);
}

std::string_view type_name(Value value) {
  if (value.is_null()) return "null";
  if (value.is_bool()) return "boolean";
  if (value.is_number()) return "number";
  if (value.is_string()) return "string";
  return value.is_array() ? "array" : "object";
}

Value whole_or_real(double number) {
  constexpr double kPastInt64 = 9223372036854775808.0;
  const bool whole = number == std::trunc(number) && number >= -kPastInt64 && number < kPastInt64;
  return whole ? Value::integer(static_cast<std::int64_t>(number)) : Value::real(number);
}

}  // namespace usher
