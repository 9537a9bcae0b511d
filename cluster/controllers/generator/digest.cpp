#include "cluster/controllers/generator/digest.h"

#include <fmt/core.h>

#include "cluster/controllers/config/install.h"
#include "engine/value/build.h"
#include "engine/value/json.h"
#include "engine/value/prune.h"

namespace usher::cluster::generator {
namespace {

bool is_dropped_by_server(std::string_view /*key*/, Value member) {
  return member.is_null() || (member.is_array() && member.size() == 0);
}

// The members of `value` that `shape` has, at any depth. A list is taken whole.
Value project(Value value, Value shape, Arena& arena) {
  if (!value.is_object() || !shape.is_object()) return value;
  const MemberIndex index(shape);
  ObjectBuilder members(arena);
  for (const auto& [key, member] : value.members()) {
    if (const Value* inner = index.find(key)) members.add(key, project(member, *inner, arena));
  }
  return members.build();
}

// The object without its type and status, and with only the named parts of its metadata.
Value writable(Value object, std::initializer_list<std::string_view> metadata, Arena& arena) {
  ObjectBuilder parts(arena);
  const auto add = [&](std::string_view key, Value part) {
    if (!part.is_object() || part.size() > 0) parts.add(key, part);
  };
  for (const auto& [key, part] : object.members()) {
    if (key != "apiVersion" && key != "kind" && key != "metadata" && key != "status")
      add(key, part);
  }
  for (const std::string_view key : metadata) {
    add(arena.copy(fmt::format("metadata.{}", key)), object["metadata"][key]);
  }
  return parts.build_unique();
}

}  // namespace

std::string digest(std::string_view text) { return fingerprint(text, 12); }

std::string digest(Value value) {
  Arena arena;
  return digest(to_json(prune(value, {.drops = is_dropped_by_server}, arena), {.sort_keys = true}));
}

std::string state_digest(Value object) {
  Arena arena;
  return digest(
      writable(object, {"labels", "annotations", "ownerReferences", "finalizers"}, arena));
}

std::string content_digest(Value object, Value wanted, bool only_wanted) {
  Arena arena;
  const Value judged =
      only_wanted
          ? project(object, wanted, arena)
          : with(object, "metadata", project(object["metadata"], wanted["metadata"], arena), arena);
  return digest(writable(judged, {"labels", "annotations", "ownerReferences"}, arena));
}

}  // namespace usher::cluster::generator
