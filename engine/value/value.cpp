#include "engine/value/value.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "engine/value/build.h"
#include "engine/value/key_index.h"

namespace usher {
namespace {

bool equal_objects(Value a, Value b) {
  const MemberIndex others(b);
  return std::ranges::all_of(a.members(), [&](const Member& member) {
    const Value* other = twin_of(member, a, b);
    if (other == nullptr) other = others.find(member.key);
    return other != nullptr && member.value == *other;
  });
}

template <class Word>
bool have_equal_ends(const char* a, const char* b, std::size_t size) {
  const auto load = [](const char* from) {
    Word word;
    std::memcpy(&word, from, sizeof word);
    return word;
  };
  const std::size_t last = size - sizeof(Word);
  return ((load(a) ^ load(b)) | (load(a + last) ^ load(b + last))) == 0;
}

// Of a key that is one or two words long.
template <class Word>
const Value* find_short(std::span<const Member> members, std::string_view key) {
  for (const Member& member : members) {
    if (member.key.size() == key.size() &&
        have_equal_ends<Word>(member.key.begin(), key.begin(), key.size()))
      return &member.value;
  }
  return nullptr;
}

[[gnu::noinline]] const Value* find_any(std::span<const Member> members, std::string_view key) {
  const auto found = std::ranges::find(members, key, &Member::key);
  return found != members.end() ? &found->value : nullptr;
}

}  // namespace

// Most keys are short enough to compare as two words, which may overlap, and so with no call.
const Value* Value::find(std::string_view key) const {
  if (indexed_) return find_indexed(members().data(), key);
  if (key.size() < 4 || key.size() > 16) return find_any(members(), key);
  return key.size() < 8 ? find_short<std::uint32_t>(members(), key)
                        : find_short<std::uint64_t>(members(), key);
}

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
