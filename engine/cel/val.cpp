#include "engine/cel/val.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include <fmt/core.h>

#include "engine/cel/function.h"
#include "engine/cel/val_set.h"
#include "engine/value/build.h"
#include "engine/value/json.h"
#include "engine/value/text.h"

namespace usher::cel {
namespace {

// In the order of Kind.
constexpr std::array<std::string_view, 28> kTypeNames{"null_type",
                                                      "bool",
                                                      "int",
                                                      "uint",
                                                      "double",
                                                      "list",
                                                      "map",
                                                      "google.protobuf.Timestamp",
                                                      "google.protobuf.Duration",
                                                      "optional_type",
                                                      "string",
                                                      "bytes",
                                                      "type",
                                                      "kubernetes.Quantity",
                                                      "kubernetes.URL",
                                                      "net.IP",
                                                      "net.CIDR",
                                                      "kubernetes.Semver",
                                                      "kubernetes.NamedFormat",
                                                      "kyverno.Image",
                                                      "kyverno.Resource",
                                                      "kyverno.HttpClient",
                                                      "kubernetes.authorization.Authorizer",
                                                      "kubernetes.authorization.GroupCheck",
                                                      "kubernetes.authorization.ResourceCheck",
                                                      "kubernetes.authorization.PathCheck",
                                                      "kubernetes.authorization.Decision",
                                                      "error"};

bool is_bytes(Kind kind) { return kind >= Kind::kString && kind <= Kind::kImage; }

std::partial_ordering order_numbers(Val a, Val b) {
  if (a.is(Kind::kDouble) || b.is(Kind::kDouble)) return a.as_double() <=> b.as_double();
  const auto wide = [](Val val) {
    return val.is(Kind::kInt) ? __int128{val.as_int()} : __int128{val.as_uint()};
  };
  return wide(a) <=> wide(b);
}

bool equal_at(Val a, Val b, std::size_t depth, Arena& arena);

bool equal_maps(Val a, Val b, std::size_t depth, Arena& arena) {
  if (a.is_plain() && b.is_plain()) {
    charge_tree(a.plain(), arena);
    return a.plain() == b.plain();
  }
  arena.charge(a.size());
  for (std::size_t i = 0; i < a.size(); ++i) {
    const auto [key, value] = a.entry(i);
    const std::optional<Val> other = find(b, key, arena);
    if (!other || !equal_at(value, *other, deeper(depth), arena)) return false;
  }
  return true;
}

bool equal_at(Val a, Val b, std::size_t depth, Arena& arena) {
  if (a.is_number() && b.is_number()) return order_numbers(a, b) == 0;
  if (a.kind() != b.kind()) return false;
  if (a.is(Kind::kOptional)) {
    return a.has_value() == b.has_value() &&
           (!a.has_value() || equal_at(a.unwrapped(), b.unwrapped(), deeper(depth), arena));
  }
  if (a.size() != b.size()) return false;
  if (is_bytes(a.kind())) {
    arena.charge(a.size() / 64);
    return a.as_text() == b.as_text();
  }
  if (a.is(Kind::kList)) {
    arena.charge(a.size());
    for (std::size_t i = 0; i < a.size(); ++i) {
      if (!equal_at(a.item(i), b.item(i), deeper(depth), arena)) return false;
    }
    return true;
  }
  if (a.is(Kind::kMap) || a.is_plain()) return equal_maps(a, b, depth, arena);
  return a.as_int() == b.as_int();
}

// As Go's %g, with the fewest digits that read back.
std::string double_text(double number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number > 0 ? "+Inf" : "-Inf";
  const double size = std::abs(number);
  if (size == 0 || (size >= 1e-4 && size < 1e6)) return fmt::format("{}", number);
  for (int digits = 0;; ++digits) {
    std::string text = fmt::format("{:.{}e}", number, digits);
    if (digits == 16 || parse_double(text) == number) return text;
  }
}

Result<Value> to_value_at(Val val, std::size_t depth, Arena& arena);

Result<Value> map_to_value(Val map, std::size_t depth, Arena& arena) {
  ObjectBuilder members(arena, map.size());
  for (std::size_t i = 0; i < map.size(); ++i) {
    const auto [key, value] = map.entry(i);
    if (!key.is(Kind::kString)) {
      return fail(fmt::format("a map with a key of type {} is not JSON", type_name(key.kind())));
    }
    USHER_TRY(const Value member, to_value_at(value, deeper(depth), arena));
    members.add(key.as_text(), member);
  }
  return members.build();
}

Result<Value> to_value_at(Val val, std::size_t depth, Arena& arena) {
  arena.charge();
  if (val.is(Kind::kOptional))
    return val.has_value() ? to_value_at(val.unwrapped(), deeper(depth), arena) : Value();
  if (val.is_plain()) return val.plain();
  switch (val.kind()) {
    case Kind::kError:
      return fail(std::string(val.as_text()));
    case Kind::kNull:
      return Value();
    case Kind::kBool:
      return Value::boolean(val.as_bool());
    case Kind::kInt:
      return Value::integer(val.as_int());
    case Kind::kUint:
      return val.as_int() >= 0 ? Value::integer(val.as_int()) : Value::real(val.as_double());
    case Kind::kDouble:
      if (!std::isfinite(val.as_double())) return fail("JSON has no NaN or infinity");
      return whole_or_real(val.as_double());
    case Kind::kBytes:
      arena.charge(val.size() / 16);
      return make_string(base64_encode(val.as_text()), arena);
    case Kind::kMap:
      return map_to_value(val, depth, arena);
    case Kind::kList: {
      ArrayBuilder items(arena, val.size());
      for (std::size_t i = 0; i < val.size(); ++i) {
        USHER_TRY(const Value item, to_value_at(val.item(i), deeper(depth), arena));
        items.push(item);
      }
      return items.build();
    }
    default:
      const Val text = to_text(val, arena);
      if (text.is_error()) return fail(fmt::format("a {} is not JSON", type_name(val.kind())));
      return Value::string(text.as_text());
  }
}

}  // namespace

std::string_view type_name(Kind kind) { return kTypeNames[static_cast<std::size_t>(kind)]; }

std::string type_name(Kinds kinds) {
  if (kinds == kAnyKind) return "dyn";
  std::vector<std::string_view> names;
  for (std::size_t i = 0; i < kTypeNames.size(); ++i) {
    if ((kinds & only(static_cast<Kind>(i))) != 0) names.push_back(kTypeNames[i]);
  }
  return join(names, " or ");
}

Val make_error(std::initializer_list<std::string_view> parts, Arena& arena) {
  return Val::text(arena.copy(join(parts, "")), Kind::kError);
}

Val no_overload() { return Val::text("no such overload", Kind::kError); }

std::size_t deeper(std::size_t depth) {
  if (depth < kMaxDepth) return depth + 1;
  throw BudgetExceeded(fmt::format("a value is nested more than {} deep", kMaxDepth));
}

bool equal(Val a, Val b, Arena& arena) { return equal_at(a, b, 0, arena); }

std::optional<std::partial_ordering> order(Val a, Val b, Arena& arena) {
  if (a.is_number() && b.is_number()) return order_numbers(a, b);
  if (a.kind() != b.kind()) return std::nullopt;
  switch (a.kind()) {
    case Kind::kString:
    case Kind::kBytes:
      arena.charge(std::min(a.size(), b.size()) / 64);
      return a.as_text() <=> b.as_text();
    case Kind::kBool:
    case Kind::kDuration:
    case Kind::kTimestamp:
      return std::pair(a.as_int(), a.size()) <=> std::pair(b.as_int(), b.size());
    default:
      return std::nullopt;
  }
}

std::optional<Val> find(Val map, Val key, Arena& arena) {
  arena.charge(map.is_plain() ? map.plain().steps_to_find() : map.size() / 8);
  if (map.is_plain()) {
    const Value* found = key.is(Kind::kString) ? map.plain().find(key.as_text()) : nullptr;
    return found != nullptr ? std::optional(Val::of(*found)) : std::nullopt;
  }
  for (std::size_t i = 0; i < map.size(); ++i) {
    if (const Entry entry = map.entry(i); equal(entry.key, key, arena)) return entry.value;
  }
  return std::nullopt;
}

std::int64_t index_of(Val list, Val wanted, Arena& arena) {
  arena.charge(list.size() / 2);
  for (std::size_t i = 0; i < list.size(); ++i) {
    if (equal(list.item(i), wanted, arena)) return static_cast<std::int64_t>(i);
  }
  return -1;
}

Val make_map(std::span<const Entry> entries, Arena& arena) {
  constexpr Kinds kKeys =
      only(Kind::kBool) | only(Kind::kInt) | only(Kind::kUint) | only(Kind::kString);
  ValSet keys(entries.size(), arena);
  for (const auto& [key, value] : entries) {
    if ((only(key.kind()) & kKeys) == 0) {
      return make_error({"unsupported key type: ", type_name(key.kind())}, arena);
    }
    if (!keys.insert(key)) {
      return make_error({"repeated key: ", to_text(key, arena).as_text()}, arena);
    }
  }
  return Val::map(entries);
}

Val to_text(Val val, Arena& arena) {
  const auto made = [&](const std::string& text) { return Val::text(arena.copy(text)); };
  switch (val.kind()) {
    case Kind::kString:
      return val;
    case Kind::kBytes:
      for (std::string_view rest = val.as_text(); !rest.empty();) {
        const std::size_t length = utf8_sequence_length(rest);
        if (length == 0)
          return make_error({"invalid UTF-8 in bytes, cannot convert to string"}, arena);
        rest.remove_prefix(length);
      }
      return Val::text(val.as_text());
    case Kind::kNull:
      return Val::text("null");
    case Kind::kBool:
      return Val::text(val.as_bool() ? "true" : "false");
    case Kind::kInt:
      return made(std::to_string(val.as_int()));
    case Kind::kUint:
      return made(std::to_string(val.as_uint()));
    case Kind::kDouble:
      return made(double_text(val.as_double()));
    case Kind::kTimestamp:
    case Kind::kDuration:
      return made(time_text(val));
    case Kind::kIp:
    case Kind::kCidr:
      return made(address_text(val));
    default:
      return no_overload();
  }
}

Result<Value> to_value(Val val, Arena& arena) { return to_value_at(val, 0, arena); }

}  // namespace usher::cel
