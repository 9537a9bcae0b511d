#pragma once
#include <span>
#include <string_view>

#include "engine/value/arena.h"
#include "engine/value/value.h"

// A hash table of a large object's keys, which lies in the arena just before its members.
namespace usher {

// Up to this many members a scan beats a hash table.
inline constexpr std::size_t kMostUnindexed = 32;

// An object that is_indexed(). Of a repeated key it keeps the first place and the last value.
Value indexed_object(std::span<const Member> members, Arena& arena);
// What that takes of an arena, beyond the members themselves.
std::size_t index_bytes(std::size_t members);
// `members` are those of an indexed object.
const Value* find_indexed(const Member* members, std::string_view key);

// A changed object mostly has the original's very keys, in their places. Gives the member of
// `other` that is so placed for this member of `object`, or nullptr.
inline const Value* twin_of(const Member& member, Value object, Value other) {
  const auto place = static_cast<std::size_t>(&member - object.members().data());
  if (place >= other.members().size()) return nullptr;
  const Member& twin = other.members()[place];
  return twin.key.data() == member.key.data() && twin.key.size() == member.key.size() ? &twin.value
                                                                                      : nullptr;
}

}  // namespace usher
