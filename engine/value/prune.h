#pragma once
#include <string_view>

#include "engine/value/arena.h"
#include "engine/value/value.h"

namespace usher {

// What prune() leaves out.
struct Pruning {
  // Asked of each member, once its own parts are pruned.
  bool (*drops)(std::string_view key, Value pruned) = nullptr;
  // A member with such a key stays, with all that is in it. May be null.
  bool (*spares)(std::string_view key) = nullptr;
  // Whether `drops` is asked of the items of lists too, with an empty key.
  bool drops_items = false;
};

// `value` less what `pruning` drops, at any depth and in the same order. The root always stays.
// Shares keys and text with `value`.
Value prune(Value value, const Pruning& pruning, Arena& arena);

// Without the members that are null, as an API server stores it. Lists keep their nulls.
Value without_nulls(Value value, Arena& arena);

// Null, or a list or an object with nothing in it.
inline bool is_hollow(Value value) {
  return value.is_null() || (!value.is_scalar() && value.size() == 0);
}

}  // namespace usher
