#pragma once
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/generate/generated.h"
#include "engine/policy/exception.h"
#include "engine/policy/policy.h"
#include "engine/validate/violation.h"

namespace usher {

std::string_view to_string(Outcome outcome);  // "pass", "fail", "skip", "error"

// What one rule made of one request. A rule that does not match has no result. It points into the
// PolicySet and the request's arena.
struct RuleResult {
  const Policy* policy = nullptr;
  const Rule* rule = nullptr;
  Outcome outcome = Outcome::kPass;
  // Empty for a pass, so that the usual request builds no text: describe() has it.
  std::string message;

  // Of a validate rule: its action in this request's namespace, and what a failed pattern saw.
  FailureAction action = FailureAction::kAudit;
  std::vector<validate::Violation> violations;
  // An error in one element of a foreach came before a failure in another.
  bool fails_too = false;
  // Why it was skipped, where that was an exception.
  std::vector<const PolicyException*> exceptions;

  // Of a generate rule. A source that is missing is an error with `source_missing` set; whatever
  // else the rule could make is still listed.
  std::vector<generate::Generated> generated;
  std::vector<generate::CloneQuery> clone_queries;
  bool source_missing = false;

  // Of a mutate rule with `targets`, which has one result for each: a pass when it changed. One
  // that is named and does not exist is an error with `source_missing` set.
  Value target;
  Value patched_target;
  std::optional<kube::ApiResource> target_resource;

  // For the `properties` of a report: a CEL rule's audit annotations, and its binding.
  std::vector<std::pair<std::string, std::string>> properties;

  // The `rule` of a report, which is empty for most results of the CEL kinds.
  std::string_view rule_name() const;
  // The message in Kyverno's words, for any outcome.
  std::string describe() const;
  // Whether admission must refuse the request: an Enforce rule failed, or an Enforce or mutate rule
  // of a policy that fails closed could not run. An Audit rule never blocks.
  bool blocks() const;
};

using RuleResults = std::vector<RuleResult>;

}  // namespace usher
