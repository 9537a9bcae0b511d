#include "engine/cel/val_set.h"

#include <bit>
#include <functional>
#include <string_view>

namespace usher::cel {
namespace {

std::uint64_t mixed(std::uint64_t hash) { return std::rotr(hash * 0x9E3779B97F4A7C15U, 32); }

// The same for equal values: 1, 1u and 1.0, or two maps in different orders.
std::uint64_t hash_of(Val val, std::size_t levels, Arena& arena) {
  arena.charge();
  if (val.is_number()) return std::hash<double>()(val.as_double());
  if (val.is(Kind::kTimestamp) || val.is(Kind::kDuration)) return mixed(val.as_uint()) + val.size();
  if (val.kind() >= Kind::kString && val.kind() < Kind::kResource) {
    arena.charge(val.size() / 64);
    return std::hash<std::string_view>()(val.as_text());
  }
  auto hash = static_cast<std::uint64_t>(val.kind());
  if (levels == 0) return hash;
  const auto inner = [&](Val part) { return hash_of(part, levels - 1, arena); };
  if (val.is(Kind::kOptional) && val.has_value()) return hash + inner(val.unwrapped());
  for (std::size_t i = 0; val.is(Kind::kList) && i < val.size(); ++i)
    hash = mixed(hash + inner(val.item(i)));
  for (std::size_t i = 0; val.is(Kind::kMap) && i < val.size(); ++i)
    hash += mixed(mixed(inner(val.entry(i).key)) + inner(val.entry(i).value));
  return hash;
}

}  // namespace

ValSet::ValSet(std::size_t most, Arena& arena)
    : items_(arena, most), slots_(arena.make<std::uint32_t>(std::bit_ceil(most * 2 + 1))) {}

ValSet ValSet::of(Val list, Arena& arena) {
  ValSet set(list.size(), arena);
  for (std::size_t i = 0; i < list.size(); ++i) set.insert(list.item(i));
  return set;
}

bool ValSet::insert(Val val) {
  std::uint32_t& slot = slot_of(val);
  if (slot != 0) return false;
  items_.push(val);
  slot = static_cast<std::uint32_t>(items_.size());
  return true;
}

std::uint32_t& ValSet::slot_of(Val val) const {
  Arena& arena = items_.arena();
  for (std::size_t at = mixed(hash_of(val, kMaxDepth, arena));; ++at) {
    arena.charge();
    std::uint32_t& slot = slots_[at & (slots_.size() - 1)];
    if (slot == 0 || equal(items_.view()[slot - 1], val, arena)) return slot;
  }
}

}  // namespace usher::cel
