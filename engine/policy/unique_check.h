#pragma once
#include <map>
#include <optional>
#include <string>

#include "engine/context/template.h"
#include "engine/policy/result.h"
#include "engine/validate/validation.h"

namespace usher {

// The compiled `validate` of a unique rule. Internal to engine/policy. Immutable.
class UniqueCheck {
 public:
  // Each key as it is compared, with the value that gave it.
  using Keys = std::map<std::string, Value>;

  // `rule` has passed its shape check, and `compiler` has compiled its context.
  [[nodiscard]] static Result<UniqueCheck> compile(const Node& rule, context::Compiler& compiler);

  // The values point into `object`, the rule and `arena`.
  [[nodiscard]] Result<Keys> keys_of(const Policy& policy, const Rule& rule, Value object,
                                     Arena& arena) const;
  // `blank` names the rule and its action. With null `holders` it lists what is stored.
  validate::Finding evaluate(const RuleResult& blank, context::Scope& scope,
                             KeyHolders* holders) const;

 private:
  Result<validate::Finding> judge(const RuleResult& blank, context::Scope& scope,
                                  KeyHolders& holders) const;

  std::optional<jmespath::Query> query_;
  Location where_;
  bool per_namespace_ = false;
  context::Template message_;
};

}  // namespace usher
