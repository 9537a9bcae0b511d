#include "engine/value/prune.h"

#include "engine/value/build.h"

namespace usher {

Value prune(Value value, const Pruning& pruning, Arena& arena) {
  if (value.is_scalar()) return value;
  if (value.is_array()) {
    ArrayBuilder items(arena, value.size());
    for (const Value item : value.items()) {
      const Value pruned = prune(item, pruning, arena);
      if (!pruning.drops_items || !pruning.drops({}, pruned)) items.push(pruned);
    }
    return items.build();
  }
  ObjectBuilder members(arena, value.size());
  for (const auto& [key, member] : value.members()) {
    const bool spared = pruning.spares != nullptr && pruning.spares(key);
    const Value pruned = spared ? member : prune(member, pruning, arena);
    if (spared || !pruning.drops(key, pruned)) members.add(key, pruned);
  }
  return value.is_indexed() ? members.build_unique() : members.build();
}

Value without_nulls(Value value, Arena& arena) {
  return prune(value, {.drops = [](std::string_view, Value member) { return member.is_null(); }},
               arena);
}

}  // namespace usher
