#pragma once
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/model/inputs.h"
#include "engine/model/result.h"
#include "engine/run/policy_set.h"

namespace usher {

// Which rules a request meets.
struct Course {
  static constexpr unsigned phases_of(std::initializer_list<RuleType> types) {
    unsigned phases = 0;
    for (const RuleType type : types) phases |= 1U << static_cast<unsigned>(type);
    return phases;
  }

  unsigned phases = 0;                         // they run in the order of RuleType
  std::function<bool(const Policy&)> selects;  // empty for all
  const Policy* policy = nullptr;              // this one alone
  const Rule* rule = nullptr;                  // and of it this one alone
  // Validate rules run in the order of Stake, so that none takes time from one that matters more.
  bool by_stake = false;
  // Each policy is a step of each phase that it has, though it is about other kinds.
  bool visits_all = false;
  // Hears the results of each rule that matches, before the next one runs. May be empty.
  std::function<void(std::span<RuleResult>)> after_rule;
};

// Who bears it when a rule is late.
enum class Stake : std::uint8_t { kCluster, kNamespace, kClusterAudit, kNamespaceAudit };

// The answer to a request.
struct Decision {
  std::optional<std::string> denial;
  std::vector<std::string> warnings;
  Value patch;             // a JSON Patch; null or empty for none
  bool forbidden = false;  // as in Format::forbids
};

// One request on its way through a PolicySet. Nothing else runs a Program, so an offline answer is
// the cluster's. It throws nothing: a rule that exceeds its budget has an error for its result. For
// one thread at a time, and cheap to make. Its last four arguments must outlive it.
//
//   Admission admission(request, {Course::phases_of({RuleType::kValidate})}, set, environment,
//   arena, results); while (admission.next() != nullptr) admission.step();
class Admission final : OtherRules {
 public:
  // The rules of one policy in one phase.
  struct Step {
    const Policy* policy = nullptr;
    RuleType phase = RuleType::kValidate;
    Stake stake = Stake::kCluster;
    bool is_part = false;                // only those that have this stake
    bool pins = false;                   // those that pin images, and otherwise the rest
    const Screened* screened = nullptr;  // after screen()
  };

  Admission(const kube::Request& request, Course course, const PolicySet& set,
            const Environment& environment, Arena& arena, RuleResults& results);
  Admission(const Admission&) = delete;
  Admission& operator=(const Admission&) = delete;

  // With the mutations so far, and for a subresource with its parent's kind.
  const kube::Request& request() const { return inputs_->request(); }
  // Goes on with this request in its place.
  void present(const kube::Request& request);

  // For a course of one phase, by stake, before its first step. Gives all the policies that it
  // meets. One that is settled is no step, and has no results until add_passes().
  std::span<const Screened> screen();
  void add_passes();

  // Null at the end. It lives until the next phase begins.
  const Step* next();
  // Of the next step: whether it can wait for the network, and whether one after it can.
  bool may_block();
  bool later_may_block() const;
  // Runs the next step, and gives its results, one for each rule that matches. A mutation changes
  // request().object, and a rule that writes other objects only says what should be stored. A
  // policy in monitor mode does neither.
  std::span<RuleResult> step();
  // Takes back the step that has just run.
  void undo();
  void skip() { ++position_; }
  void run();

  bool denies() const;
  // Of the steps so far. It may reorder the results.
  Decision decide();
  // The policies that this request may set to writing other objects.
  std::vector<const Policy*> triggered();

 private:
  std::vector<ImageVerdict> image_verdicts() override;
  void plan_phase(RuleType phase);
  void plan_steps(Step kind);
  Stake stake_of(const Policy& policy, const Rule& rule);
  bool is_in(const Step& step, const Rule& rule);
  Exceptions exceptions_in_force(const Rule& rule);
  void rehearse_mutations(const Policy& policy);
  void add_pass(const Policy& policy, const Rule& rule);
  void run_rule(const Policy& policy, const Rule& rule, const Result<bool>& matched);

  const kube::Request given_;
  const Course course_;
  const PolicySet& set_;
  const Environment& environment_;
  Arena& arena_;
  RuleResults& results_;
  const std::size_t arena_at_start_ = arena_.size();
  std::optional<Inputs> inputs_;
  unsigned phases_left_;
  std::optional<std::span<const Screened>> screened_;
  std::vector<Step> steps_;  // of the current phase
  std::size_t position_ = 0;
  bool has_parts_ = false;
  bool answers_another_ = false;  // and so asks no other rule in its turn
  bool rehearses_ = false;        // and so keeps the mutations of a policy in monitor mode
  std::vector<const PolicyException*> exceptions_;  // of the current rule, where not all count
  // From before the last step.
  std::size_t earlier_results_ = 0;
  Value earlier_object_;
};

// The results of the whole course.
RuleResults admit(const kube::Request& request, Course course, const PolicySet& set,
                  const Environment& environment, Arena& arena);

// For a subresource, an API server names the payload's kind, and policies name the parent's.
kube::Request with_parent_kind(kube::Request request, const Lookup* lookup, Arena& arena);

// Whether the request fits the rule's match and the policy's namespace. It looks at no precondition
// or exception, and does not block. It judges the new object, or on DELETE the old one.
[[nodiscard]] Result<bool> rule_matches(const Policy& policy, const Rule& rule, Inputs& inputs);

}  // namespace usher
