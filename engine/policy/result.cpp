#include "engine/policy/result.h"

#include <array>

#include <fmt/core.h>

namespace usher {

std::string_view to_string(Outcome outcome) {
  constexpr std::array<std::string_view, 4> kNames{"pass", "fail", "skip", "error"};
  return kNames[static_cast<std::size_t>(outcome)];
}

std::string_view RuleResult::rule_name() const {
  if (policy->kind == PolicyKind::kClassic) return rule->name;
  if (!exceptions.empty()) return "exception";
  if (policy->kind != PolicyKind::kValidating && policy->kind != PolicyKind::kMutating)
    return rule->author_name;
  return outcome == Outcome::kError ? "evaluation" : "";
}

std::string RuleResult::describe() const {
  if (!message.empty() || outcome != Outcome::kPass) return message;
  if (policy->kind == PolicyKind::kGenerating) return "policy evaluated successfully";
  if (policy->kind == PolicyKind::kValidating || policy->kind == PolicyKind::kMutating)
    return "success";
  if (policy->kind != PolicyKind::kClassic || rule->type != RuleType::kValidate) return {};
  const Value validate = rule->source.value()["validate"];
  if (validate["foreach"].size() > 0) return "rule passed";
  const bool capital = !validate["podSecurity"].is_null() || !validate["assert"].is_null() ||
                       !validate["cel"].is_null();
  return fmt::format("{}alidation rule '{}' passed.", capital ? 'V' : 'v', rule->name);
}

bool RuleResult::blocks() const {
  const bool enforced = rule->type == RuleType::kMutate ||
                        (rule->type == RuleType::kValidate && action == FailureAction::kEnforce);
  return enforced &&
         (outcome == Outcome::kFail || fails_too ||
          (outcome == Outcome::kError && policy->failure_policy == FailurePolicy::kFail));
}

}  // namespace usher
