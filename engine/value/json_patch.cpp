#include "engine/value/json_patch.h"

#include <algorithm>
#include <optional>
#include <vector>

#include <fmt/core.h>

#include "engine/value/build.h"
#include "engine/value/key_index.h"
#include "engine/value/text.h"

namespace usher {
namespace {

using Path = std::span<const std::string_view>;
enum class Edit { kAdd, kReplace, kRemove };

Result<std::vector<std::string_view>> parse_pointer(Value pointer, Arena& arena) {
  if (!pointer.is_string()) return fail("a path must be a string");
  const std::string_view text = pointer.as_string();
  if (text.empty()) return {};
  if (text[0] != '/') return fail("a path must start with /");
  arena.charge(text.size() / 64);
  auto steps = split(text.substr(1), '/');
  if (steps.size() > kMaxDepth) return fail("the path is too deep");
  for (std::string_view& step : steps) {
    if (contains(step, "~"))
      step = arena.copy(replace_all(replace_all(step, "~1", "/"), "~0", "~"));
  }
  return steps;
}

class Patcher {
 public:
  Patcher(PatchDialect dialect, Arena& arena)
      : dialect_(dialect), lenient_(dialect == PatchDialect::kPolicy), arena_(arena) {}

  Result<Value> apply(Value document, Value operation) {
    const std::string_view op = operation["op"].as_string();
    USHER_TRY(const auto path, parse_pointer(operation["path"], arena_));
    if (op == "remove") return edit(document, path, Edit::kRemove, {});
    if (op == "move" || op == "copy") {
      USHER_TRY(const auto from, parse_pointer(operation["from"], arena_));
      const auto moved = get(document, from);
      if (!moved) return fail("nothing is at the \"from\" path");
      if (op == "move") {
        if (from.size() < path.size() && std::equal(from.begin(), from.end(), path.begin())) {
          return fail("a value cannot move into itself");
        }
        USHER_TRY(document, edit(document, from, Edit::kRemove, {}));
      }
      return edit(document, path, Edit::kAdd, *moved);
    }
    if (op != "add" && op != "replace" && op != "test") return fail("unknown operation");
    const Value* value = operation.find("value");
    if (value == nullptr) return fail("the operation has no value");
    if (op != "test")
      return edit(document, path, op == "add" ? Edit::kAdd : Edit::kReplace, *value);
    const auto found = get(document, path);
    charge_tree(*value, arena_);
    if (found ? *found == *value : lenient_ && value->is_null()) return document;
    return fail("the test failed");
  }

 private:
  // The position that `step` names among `places`, which may be past the last.
  std::optional<std::size_t> index(std::string_view step, std::size_t places) const {
    const auto number = parse_int(step);
    if (!number) return std::nullopt;
    if (dialect_ == PatchDialect::kStandard && (*number < 0 || std::to_string(*number) != step))
      return std::nullopt;
    const std::int64_t position =
        *number < 0 ? *number + static_cast<std::int64_t>(places) : *number;
    return position < 0 ? places : static_cast<std::size_t>(position);
  }

  std::optional<Value> get(Value value, Path path) const {
    for (const std::string_view step : path) {
      arena_.charge(1 + value.members().size() / 8);
      if (value.is_array()) {
        const auto position = index(step, value.size());
        if (!position || *position >= value.size()) return std::nullopt;
        value = value.items()[*position];
      } else if (const Value* member = value.find(step)) {
        value = *member;
      } else {
        return std::nullopt;
      }
    }
    return value;
  }

  Result<Value> missing(Value value, Edit kind, std::string_view step) const {
    if (lenient_ && kind == Edit::kRemove) return value;
    return fail(fmt::format("\"{}\" does not exist", step));
  }

  static Value parent_for(std::string_view next_step) {
    return next_step == "-" || parse_int(next_step) ? Value::array() : Value::object();
  }

  Result<Value> edit(Value value, Path path, Edit kind, Value operand) {
    if (path.empty()) return operand;
    arena_.charge(1 + value.size() / 8);
    if (value.is_array()) return edit_array(value, path, kind, operand);
    if (!value.is_object()) return missing(value, kind, path[0]);
    const Value* member = value.find(path[0]);
    if (path.size() == 1) {
      const bool sets =
          kind == Edit::kAdd || (kind == Edit::kReplace && dialect_ == PatchDialect::kApiServer);
      if (member == nullptr && !sets) return missing(value, kind, path[0]);
      return kind == Edit::kRemove ? without(value, path[0], arena_)
                                   : with(value, path[0], operand, arena_);
    }
    const bool absent = member == nullptr || member->is_null();
    if (absent && !(lenient_ && kind == Edit::kAdd)) return missing(value, kind, path[0]);
    USHER_TRY(const Value child,
              edit(absent ? parent_for(path[1]) : *member, path.subspan(1), kind, operand));
    return with(value, path[0], child, arena_);
  }

  Result<Value> edit_array(Value array, Path path, Edit kind, Value operand) {
    const auto items = array.items();
    const bool last = path.size() == 1;
    const bool inserts = last && kind == Edit::kAdd;
    const auto position =
        path[0] == "-" && inserts ? items.size() : index(path[0], items.size() + (inserts ? 1 : 0));
    if (!position) return fail(fmt::format("\"{}\" is not an index into a list", path[0]));
    const bool appends = *position == items.size() && kind == Edit::kAdd && (last || lenient_);
    if (*position >= items.size() && !appends) return missing(array, kind, path[0]);
    if (!last) {
      USHER_TRY(operand, edit(appends ? parent_for(path[1]) : items[*position], path.subspan(1),
                              kind, operand));
    }
    ArrayBuilder out(arena_, items.size() + 1);
    out.append(items.first(*position));
    if (!last || kind != Edit::kRemove) out.push(operand);
    out.append(items.subspan(*position + (inserts || appends ? 0 : 1)));
    return out.build();
  }

  PatchDialect dialect_;
  bool lenient_;
  Arena& arena_;
};

class Differ {
 public:
  explicit Differ(Arena& arena) : operations(arena), arena_(arena) {}

  void compare(Value before, Value after) {
    if (before.same_as(after)) return;
    if (before.is_object() && after.is_object()) return compare_objects(before, after);
    if (before.is_array() && after.is_array()) return compare_arrays(before.items(), after.items());
    if (before != after) emit("replace", &after);
  }

  ArrayBuilder operations;

 private:
  void emit(std::string_view op, const Value* value) {
    ObjectBuilder operation(arena_, 3);
    operation.add("op", Value::string(op));
    operation.add("path", make_string(path_, arena_));
    if (value != nullptr) operation.add("value", *value);
    operations.push(operation.build());
  }

  // Null stands for an absent side.
  void step(std::string_view name, const Value* before, const Value* after) {
    if (before != nullptr && after != nullptr && before->same_as(*after)) return;
    const std::size_t length = path_.size();
    path_.append("/").append(escape_pointer(name));
    if (before != nullptr && after != nullptr) {
      compare(*before, *after);
    } else {
      emit(after != nullptr ? "add" : "remove", after);
    }
    path_.resize(length);
  }

  void compare_objects(Value before, Value after) {
    const MemberIndex old_members(before), new_members(after);
    for (const Member& member : before.members()) {
      const Value* twin = twin_of(member, before, after);
      step(member.key, &member.value, twin != nullptr ? twin : new_members.find(member.key));
    }
    for (const Member& member : after.members()) {
      if (twin_of(member, after, before) == nullptr && old_members.find(member.key) == nullptr)
        step(member.key, nullptr, &member.value);
    }
  }

  // Setting the common end aside makes an item put in front one operation, not one for each item.
  void compare_arrays(std::span<const Value> before, std::span<const Value> after) {
    while (before.size() != after.size() && !before.empty() && !after.empty() &&
           before.back() == after.back()) {
      before = before.first(before.size() - 1);
      after = after.first(after.size() - 1);
    }
    for (std::size_t i = 0; i < after.size(); ++i) {
      step(std::to_string(i), i < before.size() ? &before[i] : nullptr, &after[i]);
    }
    for (std::size_t i = before.size(); i-- > after.size();) {
      step(std::to_string(i), &before[i], nullptr);
    }
  }

  Arena& arena_;
  std::string path_;
};

}  // namespace

Result<Value> apply_patch(Value document, Value operations, Arena& arena, PatchDialect dialect) {
  if (!operations.is_array()) return fail("a JSON Patch must be a list of operations");
  Patcher patcher(dialect, arena);
  for (const Value operation : operations.items()) {
    const auto patched = patcher.apply(document, operation);
    if (!patched) {
      return fail(fmt::format("cannot {} \"{}\": {}", operation["op"].as_string(),
                              operation["path"].as_string(), patched.error().message));
    }
    document = *patched;
  }
  return document;
}

Value diff(Value before, Value after, Arena& arena) {
  Differ differ(arena);
  differ.compare(before, after);
  return differ.operations.build();
}

std::string escape_pointer(std::string_view key) {
  return replace_all(replace_all(key, "~", "~0"), "/", "~1");
}

}  // namespace usher
