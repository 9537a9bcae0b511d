#pragma once
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "engine/formats/classic/context/compiler.h"
#include "engine/formats/classic/context/conditions.h"
#include "engine/formats/classic/context/scope.h"
#include "engine/formats/classic/validate/pattern.h"
#include "engine/formats/classic/validate/pod_security.h"
#include "engine/model/violation.h"

namespace usher::validate {

struct Finding {
  Outcome outcome = Outcome::kPass;
  // False when there was nothing to judge, as with an empty foreach list: the rule has no result.
  bool judged = true;
  std::string message;  // empty for a pass
  std::vector<Violation> violations;
  std::string public_message;  // as in RuleResult
  bool quotes_values = false;
  bool fails_too = false;  // an error in one element, and a failure in a later one
  bool excepted = false;   // skipped thanks to the Pod Security exclusions of an exception
  std::vector<std::pair<std::string, std::string>> properties;  // for a report

  // What explain() works from, once it is known that this finding is the rule's.
  std::span<const context::Conditions::Reason> reasons;  // of a deny
  Value element;                                         // of the innermost foreach
  Value subject;  // where the paths of a pattern in a foreach start
};

// What a check is run with.
struct Trial {
  context::Scope& scope;
  std::string_view rule;
  std::span<const PodSecurityExclusions* const> exclusions;
};

class Check;

// The `validate` of a rule: one of pattern, anyPattern, deny, foreach, podSecurity and assert.
// Immutable.
class Validation {
 public:
  // `node` has passed its shape check.
  [[nodiscard]] static Result<Validation> compile(const Node& node, context::Compiler& compiler);
  Finding evaluate(const Trial& trial) const;

  // Of a pattern or an anyPattern, of which one must fit; otherwise none.
  std::span<const Pattern> patterns() const;
  // Of a deny; otherwise nullptr.
  const context::Conditions* deny() const;

 private:
  std::shared_ptr<const Check> check_;
};

}  // namespace usher::validate
