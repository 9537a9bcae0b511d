#pragma once
#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/cel/val.h"
#include "engine/value/build.h"

namespace usher::cel {

// Values that differ by CEL's equality, in the order of their coming. A hash table in the arena,
// which it charges for each comparison.
class ValSet {
 public:
  // It has room for `most` values.
  ValSet(std::size_t most, Arena& arena);
  static ValSet of(Val list, Arena& arena);

  // False when an equal value is there.
  bool insert(Val val);
  bool contains(Val val) const { return slot_of(val) != 0; }
  Val list() const { return Val::list(items_.view()); }

 private:
  std::uint32_t& slot_of(Val val) const;

  ArenaList<Val> items_;
  std::span<std::uint32_t> slots_;  // 0, or 1 more than an item's position
};

}  // namespace usher::cel
