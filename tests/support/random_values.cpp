#include "tests/support/random_values.h"

#include <string>

#include "engine/value/build.h"

namespace usher::testing {

std::string_view RandomValues::text() {
  static constexpr std::string_view kPieces[] = {
      "a",  "b",    "no", "null", "0",  "1.0", "0x1F", "1e3", "~",    "/",      " ",      "\n",
      "\t", "\r",   ": ", " #",   "- ", "'",   "\"",   "\\",  "{{",   "[",      "*",      "&",
      "<<", "\x01", "é",  "😀",   "|",  "---", "...",  "%",   "\x7F", "\u0085", "\u2028", "\uFEFF"};
  std::string out;
  for (std::size_t count = below(4); count > 0; --count) out += kPieces[below(std::size(kPieces))];
  return arena_.copy(out);
}

Value RandomValues::object(int depth) {
  ObjectBuilder members(arena_);
  for (std::size_t count = below(5); count > 0; --count) {
    const std::string_view key = text();
    members.add(key, any(depth - 1));
  }
  return members.build_unique();
}

Value RandomValues::any(int depth) {
  switch (below(depth > 0 ? 9 : 6)) {
    case 0:
      return {};
    case 1:
      return Value::boolean(below(2) == 0);
    case 2:
      return Value::integer(std::uniform_int_distribution<std::int64_t>(INT64_MIN)(random_));
    case 3:
      return Value::real(static_cast<double>(below(100000)) / 7 + 0.01);
    case 4:
    case 5:
      return Value::string(text());
    case 6:
      return object(depth);
    default:
      ArrayBuilder items(arena_);
      for (std::size_t count = below(5); count > 0; --count) items.push(any(depth - 1));
      return items.build();
  }
}

Value RandomValues::changed(Value value) {
  if (value.is_scalar()) return below(4) == 0 ? any(1) : value;
  ArrayBuilder items(arena_);
  for (const Value item : value.items()) {
    if (below(6) == 0) items.push(any(1));
    if (below(6) != 0) items.push(changed(item));
  }
  if (value.is_array()) return items.build();
  ObjectBuilder members(arena_);
  for (const Member& member : value.members()) {
    if (below(6) != 0) members.add(member.key, changed(member.value));
  }
  if (below(3) == 0) members.append(object(1).members());
  return members.build_unique();
}

}  // namespace usher::testing
