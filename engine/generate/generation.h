#pragma once
#include <optional>
#include <string>
#include <vector>

#include "engine/context/loop.h"
#include "engine/generate/generated.h"

namespace usher::generate {

struct Output {
  std::vector<Generated> objects;
  std::vector<CloneQuery> clone_queries;
  std::vector<std::string> missing_sources;  // a message for each
};

// The metadata of a stored object, as a copy of it may have it.
Value without_server_fields(Value metadata, bool changes_namespace, Arena& arena);

// The `generate` of a rule: which objects should exist for a trigger. It writes nothing. Immutable.
class Generation {
 public:
  // `node` has passed its shape check. Within a namespaced Policy, `policy_namespace` is not empty.
  [[nodiscard]] static Result<Generation> compile(const Node& node,
                                                  std::string_view policy_namespace,
                                                  context::Compiler& compiler);
  [[nodiscard]] Result<Output> evaluate(context::Scope& scope) const;

 private:
  struct Entry {
    std::optional<context::Loop> loop;
    context::ValueTemplate recipe;
  };
  std::vector<Entry> entries_;
};

}  // namespace usher::generate
