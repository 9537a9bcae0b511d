#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "engine/cel/function.h"
#include "engine/cel/val_set.h"

namespace usher::cel {
namespace {

bool is_ordered(std::optional<std::partial_ordering> ordering) {
  return ordering && *ordering != std::partial_ordering::unordered;
}

Val is_sorted(const Call& call) {
  for (std::size_t i = 1; i < call[0].size(); ++i) {
    const auto ordering = order(call[0].item(i - 1), call[0].item(i), call.arena);
    if (!is_ordered(ordering)) return no_overload();
    if (*ordering > 0) return Val::boolean(false);
  }
  return Val::boolean(true);
}

Val sum(const Call& call) {
  if (call[0].size() == 0) return Val::integer(0);
  Val total = call[0].item(0);
  if (!total.is_number() && !total.is(Kind::kDuration)) return no_overload();
  for (std::size_t i = 1; i < call[0].size() && !total.is_error(); ++i) {
    const Val item = call[0].item(i);
    total = item.is(total.kind()) ? add(total, item, call.arena) : no_overload();
  }
  return total;
}

template <bool Greatest>
Val extreme_item(const Call& call) {
  if (call[0].size() > 0) return extreme(call[0], Greatest, call.arena);
  return call.error(Greatest ? "max called on empty list" : "min called on empty list");
}

Val last_index(const Call& call) {
  auto index = static_cast<std::int64_t>(call[0].size());
  while (--index >= 0 &&
         !equal(call[0].item(static_cast<std::size_t>(index)), call[1], call.arena)) {
  }
  return Val::integer(index);
}

Val slice(const Call& call) {
  const std::int64_t start = call[1].as_int();
  const std::int64_t end = call[2].as_int();
  if (start < 0 || start > end || end > static_cast<std::int64_t>(call[0].size())) {
    return call.error(
        fmt::format("cannot slice({}, {}), list is length {}", start, end, call[0].size()));
  }
  ListBuilder items(call.arena, static_cast<std::size_t>(end - start));
  for (std::int64_t i = start; i < end; ++i) items.push(call[0].item(static_cast<std::size_t>(i)));
  return items.build();
}

void flatten_into(ListBuilder& out, Val list, std::size_t levels, std::size_t depth, Arena& arena) {
  arena.charge(list.size() + 1);
  for (std::size_t i = 0; i < list.size(); ++i) {
    const Val item = list.item(i);
    if (item.is(Kind::kList) && depth < levels) {
      flatten_into(out, item, levels, deeper(depth), arena);
    } else {
      out.push(item);
    }
  }
}

Val flatten(const Call& call) {
  if (call.int_or(1, 1) < 0) return call.error("level must be non-negative");
  ListBuilder items(call.arena);
  flatten_into(items, call[0], static_cast<std::size_t>(call.int_or(1, 1)), 0, call.arena);
  return items.build();
}

Val distinct(const Call& call) { return ValSet::of(call[0], call.arena).list(); }

Val reverse(const Call& call) {
  ListBuilder items(call.arena, call[0].size());
  for (std::size_t i = call[0].size(); i-- > 0;) items.push(call[0].item(i));
  return items.build();
}

Val range(const Call& call) {
  ListBuilder items(call.arena);
  for (std::int64_t i = 0; i < call[0].as_int(); ++i) {
    call.arena.charge();
    items.push(Val::integer(i));
  }
  return items.build();
}

template <bool Last>
Val end_item(const Call& call) {
  const std::size_t size = call[0].size();
  return size == 0 ? Val::none() : call[0].item(Last ? size - 1 : 0).wrapped();
}

// How many items of `part` are in `whole`.
std::size_t shared(Val whole, Val part, Arena& arena) {
  // A few are sought sooner than a table is built.
  constexpr std::size_t kFew = 8;
  const bool by_table = part.size() > kFew;
  const ValSet set = by_table ? ValSet::of(whole, arena) : ValSet(0, arena);
  std::size_t count = 0;
  for (std::size_t i = 0; i < part.size(); ++i) {
    const Val item = part.item(i);
    if (by_table ? set.contains(item) : index_of(whole, item, arena) >= 0) ++count;
  }
  return count;
}

bool includes(Val whole, Val part, Arena& arena) {
  return shared(whole, part, arena) == part.size();
}

constexpr FunctionSpec kListFunctions[] = {
    {".isSorted", "list", "bool", is_sorted},
    {".sum", "list", "number|duration", sum},
    {".min", "list", "dyn", extreme_item<false>},
    {".max", "list", "dyn", extreme_item<true>},
    {".indexOf", "list, dyn", "int",
     [](const Call& call) { return Val::integer(index_of(call[0], call[1], call.arena)); }},
    {".lastIndexOf", "list, dyn", "int", last_index},
    {".slice", "list, int, int", "list<same>", slice},
    {".flatten", "list, int?", "list", flatten},
    {".distinct", "list", "list<same>", distinct},
    {".reverse", "list", "list<same>", reverse},
    {".sort", "list", "list<same>",
     [](const Call& call) { return sorted_by(call[0], call[0], call.arena); }},
    {".first", "list", "optional", end_item<false>},
    {".last", "list", "optional", end_item<true>},
    {"lists.range", "int", "list<int>", range},
    {"sets.contains", "list, list", "bool",
     [](const Call& call) { return Val::boolean(includes(call[0], call[1], call.arena)); }},
    {"sets.intersects", "list, list", "bool",
     [](const Call& call) { return Val::boolean(shared(call[0], call[1], call.arena) > 0); }},
    {"sets.equivalent", "list, list", "bool",
     [](const Call& call) {
       return Val::boolean(includes(call[0], call[1], call.arena) &&
                           includes(call[1], call[0], call.arena));
     }},
};

}  // namespace

Val extreme(Val list, bool greatest, Arena& arena) {
  Val best = list.item(0);
  for (std::size_t i = 0; i < list.size(); ++i) {
    const auto ordering = order(list.item(i), best, arena);
    if (!is_ordered(ordering)) return no_overload();
    if (greatest ? *ordering > 0 : *ordering < 0) best = list.item(i);
  }
  return best;
}

Val sorted_by(Val items, Val keys, Arena& arena) {
  arena.charge(keys.size() * 16);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (!keys.item(i).is(keys.item(0).kind()) ||
        !is_ordered(order(keys.item(i), keys.item(0), arena)))
      return make_error({"list elements must be comparable, and have the same type"}, arena);
  }
  std::vector<std::size_t> places(keys.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::sort(places, [&](std::size_t a, std::size_t b) {
    const std::partial_ordering ordering = *order(keys.item(a), keys.item(b), arena);
    return ordering == 0 ? a < b : ordering < 0;
  });
  ListBuilder sorted(arena, places.size());
  for (const std::size_t place : places) sorted.push(items.item(place));
  return sorted.build();
}

std::span<const FunctionSpec> list_functions() { return kListFunctions; }

}  // namespace usher::cel
