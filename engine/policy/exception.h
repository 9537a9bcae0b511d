#pragma once
#include <memory>
#include <string>
#include <string_view>

#include "engine/value/diagnostic.h"
#include "engine/value/node.h"

namespace usher {

// A compiled kyverno.io PolicyException. Immutable; any thread may use it.
struct PolicyException {
  [[nodiscard]] static Result<std::shared_ptr<const PolicyException>> compile(const Node& document);
  static bool is_exception(Value document);

  Node source;
  std::string name;
  std::string ns;

  std::string key() const { return ns.empty() ? name : ns + "/" + name; }
  // Whether it names this rule of the policy with this key.
  bool names(std::string_view policy_key, std::string_view rule) const;

  struct Program;  // internal to engine/policy
  std::shared_ptr<const Program> program;
};

}  // namespace usher
