#pragma once
#include <memory>
#include <span>

#include "engine/context/environment.h"
#include "engine/kube/request.h"
#include "engine/policy/policy_set.h"
#include "engine/policy/result.h"

namespace usher {

// One request on its way through a PolicySet: the webhook, the generator and the CLI all use this.
// The caller picks the policies, since a webhook route runs only its own:
//
//   Evaluation evaluation(set, request, environment, arena);
//   for (const Policy* policy : evaluation.candidates(RuleType::kValidate))
//     evaluation.validate(*policy, results);
//
// For one thread at a time, and cheap to make. Its arguments must outlive it and its results. It
// throws nothing: a rule that exceeds its budget has an error for its result.
class Evaluation {
 public:
  Evaluation(const PolicySet& set, const kube::Request& request, const Environment& environment,
             Arena& arena);
  Evaluation(const Evaluation&) = delete;
  Evaluation& operator=(const Evaluation&) = delete;
  ~Evaluation();

  // With the mutations so far, and for a subresource with its parent's kind.
  const kube::Request& request() const;
  std::span<const Policy* const> candidates(RuleType type) const;

  // Each of these appends a result for every rule of its type that matches.
  void validate(const Policy& policy, RuleResults& results);
  // Changes request().object, which later rules and policies then see. A rule that fails changes
  // nothing, and one that changes nothing is a skip.
  void mutate(const Policy& policy, RuleResults& results);
  // These two write nothing: their results say what should be stored. `only` picks one rule.
  void generate(const Policy& policy, RuleResults& results, const Rule* only = nullptr);
  void mutate_existing(const Policy& policy, RuleResults& results, const Rule* only = nullptr);

  // Of a DeletingPolicy: a pass says that the object should go, and a fail that it should stay.
  void select_for_deletion(const Policy& policy, RuleResults& results);

  // Whether the request fits the rule's match and exclude, and the policy's namespace. It does not
  // look at preconditions or exceptions, and does not block. It
  // judges the new object, or on DELETE the old one.
  [[nodiscard]] Result<bool> matches(const Policy& policy, const Rule& rule);

 private:
  class Runner;
  std::unique_ptr<Runner> runner_;
};

}  // namespace usher
