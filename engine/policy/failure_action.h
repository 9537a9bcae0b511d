#pragma once
#include <optional>
#include <string>
#include <vector>

#include "engine/context/request_variables.h"
#include "engine/policy/policy.h"

namespace usher {

// Whether a validate rule audits or enforces, namespace by namespace. The rule's settings come
// before the policy's, and the first override that fits wins. Immutable.
class FailureActions {
 public:
  // Both have passed their shape check.
  [[nodiscard]] static Result<FailureActions> compile(const Node& spec, const Node& validate);
  static FailureActions always(FailureAction action) {
    FailureActions actions;
    actions.otherwise_ = action;
    return actions;
  }
  [[nodiscard]] Result<FailureAction> choose(context::RequestVariables& request) const;
  // Whether it enforces in any namespace.
  bool may_enforce() const;

 private:
  struct Override {
    FailureAction action;
    std::vector<std::string> namespaces;
    std::optional<kube::LabelSelector> selector;
  };

  Result<void> add_overrides(const Node& list);

  std::vector<Override> overrides_;
  FailureAction otherwise_ = FailureAction::kAudit;
};

}  // namespace usher
