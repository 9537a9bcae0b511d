#include "offline/scenario.h"

#include <algorithm>
#include <chrono>
#include <set>

#include <fmt/core.h>

#include "engine/kube/server_defaults.h"
#include "engine/model/trace.h"
#include "engine/run/admission.h"
#include "engine/run/key_index.h"
#include "engine/run/loader.h"
#include "engine/value/build.h"
#include "offline/as_sent.h"
#include "offline/gaps.h"
#include "offline/presenter.h"
#include "offline/refusals.h"
#include "offline/scenario_cluster.h"
#include "offline/tripwire.h"

namespace usher::offline {
namespace {

class Runner {
 public:
  // With `is_apart`, no lookup is answered, so no resource needs to be stored.
  Runner(const Scenario& scenario, const PolicySet& set, ScenarioCluster& cluster,
         const Lookup& lookup, Arena& arena, bool is_apart = false)
      : scenario_(scenario),
        set_(set),
        cluster_(cluster),
        lookup_(lookup),
        keys_(scenario.live != nullptr || is_apart ? lookup : cluster.before()),
        arena_(arena),
        presenter_(scenario, cluster.before(), arena),
        is_apart_(is_apart) {}

  // Appends it, and then what is generated for it.
  void check(const Node& resource, std::vector<CheckedResource>& all) {
    review_.reset();
    if (is_apart_) cluster_.learn_kind(resource.value());
    const Value placed = presenter_.placed(resource.value(), cluster_);
    const Value written = kube::namespace_of(placed).empty() ? resource.value() : placed;
    const kube::ObjectRef ref = kube::ObjectRef::of(placed);
    const Value earlier = is_apart_ ? Value() : cluster_.before().find(ref);
    // It is not stored while it is being admitted.
    store(ref, earlier);
    const Value sent = presenter_.begin(placed, resource.where(), gaps);
    CheckedResource checked = check(resource, written, sent);
    const auto refuses = [](const PolicyPass& pass) {
      return std::ranges::any_of(pass.results, &RuleResult::blocks);
    };
    if (!is_apart_ && std::ranges::none_of(checked.passes, refuses)) keys_.store(set_, object_);
    store(ref, scenario_.is_one_release && !ref.name.empty() ? object_ : earlier);
    const std::size_t trigger = all.size();
    all.emplace_back();
    for (PolicyPass& pass : checked.passes) {
      for (RuleResult& result : pass.results) {
        for (Generated& made : result.generated) {
          if (scenario_.is_one_release) admit_generated(made, resource, all);
        }
      }
    }
    all[trigger] = std::move(checked);
  }

  // A request with no kind presents plain JSON.
  CheckedResource check_payload(const Node& payload) {
    presenter_.begin_given();
    review_ = kube::Request{.object = payload.value()};
    return check(payload, payload.value(), payload.value());
  }

  CheckedResource replay(const Node& review) {
    presenter_.begin_given();
    review_ = *kube::Request::from_admission(review["request"].value());
    return check(review, review_->subject(), review_->subject());
  }

  std::vector<Diagnostic> gaps;
  // A rule may have missed a key, a target or a kind that only another resource has.
  bool may_need_others = false;

 private:
  void store(const kube::ObjectRef& ref, Value object) {
    if (!is_apart_) cluster_.replace(ref, object);
  }

  // Leaves `made` with its mutations.
  void admit_generated(Generated& made, const Node& trigger, std::vector<CheckedResource>& all) {
    cluster_.learn_kind(made.object);
    const Value sent = presenter_.begin_generated(made.object);
    CheckedResource checked = check(trigger.rewritten({}), made.object, sent, true);
    made.object = checked.after;
    if (std::ranges::any_of(checked.passes, [](auto& pass) { return !pass.results.empty(); }))
      all.push_back(std::move(checked));
  }

  CheckedResource check(const Node& resource, Value written, Value sent,
                        bool is_generated = false) {
    CheckedResource checked{
        .source = resource, .before = written, .after = written, .is_generated = is_generated};
    object_ = sent;
    Environment environment{.lookup = &lookup_,
                            .ambient = {.now = std::chrono::system_clock::now()},
                            .key_holders = &keys_,
                            .unknown_fields = scenario_.live != nullptr
                                                  ? kube::UnknownFields::kAllow
                                                  : kube::UnknownFields::kRefuse,
                            .reveals_secrets = scenario_.reveals_secrets};
    const std::optional<Destination>& destination = scenario_.destination;
    if (destination) environment.ambient.registry = destination->registry;
    environment.conditions_are_met = scenario_.live == nullptr;
    const bool is_exempt = destination && destination->exempts(sent);
    const unsigned on_others =
        Course::phases_of({RuleType::kMutateExisting, RuleType::kGenerate, RuleType::kDelete});
    const Course course{.phases = Course::phases_of({RuleType::kMutate, RuleType::kValidate}) |
                                  (is_generated ? 0 : on_others),
                        .visits_all = true,
                        .after_rule = [this](std::span<RuleResult> results) { settle(results); }};
    RuleResults results;
    Admission admission(presenter_.request_for(sent, {}), course, set_, environment, arena_,
                        results);
    bool is_decoded = false;
    bool is_stored = false;
    Value presented;
    Value variables;
    kube::Request request;
    while (const Admission::Step* step = admission.next()) {
      const Policy& policy = *step->policy;
      if ((step->phase == RuleType::kMutateExisting && policy.rules.back().only_existing) ||
          (destination && step->phase == RuleType::kMutate && !policy.admission) ||
          (is_exempt && policy.kind->runner != DocumentKind::Runner::kApiServer)) {
        admission.skip();
        continue;
      }
      PolicyPass pass{.policy = &policy, .type = step->phase, .pins = step->pins};
      if (scenario_.traced) pass.trace = std::make_shared<Trace>();
      // An API server decodes what the mutations made, before anything else sees it.
      if (pass.type != RuleType::kMutate && !review_ && !std::exchange(is_decoded, true) &&
          !object_.same_as(sent))
        object_ = as_sent(object_, arena_);
      // Generation follows the write of its trigger, which a rule may therefore clone.
      if (pass.type == RuleType::kGenerate && !review_ && !std::exchange(is_stored, true))
        store(kube::ObjectRef::of(object_), object_);

      // The Values may give each policy a request of its own, and each has its own gaps.
      const bool is_new = !is_apart_ || !std::exchange(presented, object_).same_as(object_);
      if (is_new) {
        variables = presenter_.variables_for(policy, object_);
        request = review_ ? presenter_.replayed(*review_, object_)
                          : presenter_.request_for(object_, variables["request"]);
        variables = presenter_.without_objects(variables, request);
      }
      const RuleVariables supplied(scenario_.values, policy.name, request.kind.kind, variables);
      environment.supplied = &supplied;
      environment.trace = pass.trace.get();
      if (is_new) admission.present(request);
      admission.step();
      note_unanswered(policy.where());

      pass.results = std::exchange(results, {});
      if (pass.type == RuleType::kValidate && scenario_.is_one_release && !review_ &&
          !pass.results.empty())
        try_with_defaults(resource, admission.request(), pass, environment,
                          variables.size() > 0 || !scenario_.values.policy_sections().empty());
      environment.supplied = nullptr;
      checked.request = admission.request();
      if (pass.type == RuleType::kMutate && !request.object.is_null() &&
          !checked.request.object.same_as(object_)) {
        object_ = checked.request.object;
        checked.after = review_ ? object_ : as_written(written, sent, object_, arena_);
      }
      pass.object = checked.after;
      if (pass.type == RuleType::kMutate || !pass.results.empty() || scenario_.traced)
        checked.passes.push_back(std::move(pass));
    }
    return checked;
  }

  // A manifest is judged as it is written. Where a cluster would answer otherwise, that is a gap.
  void try_with_defaults(const Node& resource, kube::Request request, const PolicyPass& pass,
                         Environment environment, bool has_variables) {
    if (!std::exchange(undefaulted_, request.object).same_as(request.object)) {
      defaulted_ = kube::with_server_defaults(request.object, arena_);
      settled_.reset();
    }
    if (std::exchange(request.object, defaulted_).same_as(defaulted_) ||
        request.operation != kube::Operation::kCreate)
      return;
    environment.trace = nullptr;
    const auto is_fault = [](const RuleResult& result) {
      return result.outcome == Outcome::kFail || result.outcome == Outcome::kError;
    };
    if (!has_variables && std::ranges::none_of(pass.results, is_fault) &&
        is_settled(*pass.policy, request, environment))
      return;
    scratch_.reset();
    const Course course{.phases = Course::phases_of({RuleType::kValidate}), .policy = pass.policy};
    const RuleResults there = admit(request, course, set_, environment, scratch_);
    cluster_.take_unanswered();
    for (const RuleResult& here : pass.results) {
      const auto twin = std::ranges::find(there, here.rule, &RuleResult::rule);
      if (twin == there.end() || is_fault(here) == is_fault(*twin)) continue;
      gaps.push_back(
          {resource.where(), fmt::format("an API server fills in defaults, after which {}/{} gives "
                                         "{} and not {}; write those fields out",
                                         pass.policy->name, here.rule->name,
                                         to_string(twin->outcome), to_string(here.outcome))});
    }
  }

  // Whether a screen finds no fault with the object that has its defaults.
  bool is_settled(const Policy& policy, const kube::Request& request, Environment environment) {
    if (!settled_) {
      environment.supplied = nullptr;
      scratch_.reset();
      RuleResults none;
      Admission all(request, {Course::phases_of({RuleType::kValidate})}, set_, environment,
                    scratch_, none);
      settled_.emplace();
      for (const Screened& each : all.screen()) {
        if (each.is_settled) settled_->insert(each.policy);
      }
      cluster_.take_unanswered();
    }
    return settled_->contains(&policy);
  }

  // Does with one rule's results what an API server would.
  void settle(std::span<RuleResult> results) {
    for (RuleResult& result : results) {
      const Rule& rule = *result.rule;
      may_need_others |= is_apart_ && (rule.type == RuleType::kMutateExisting || is_unique(rule) ||
                                       (rule.may_block && result.outcome == Outcome::kError));
      if (!scenario_.has_cluster) allow_for_no_cluster(result);
      note_unanswered(result.rule->where());
      for (const Generated& made : result.generated) {
        const Result<void> storable = check_storable(made.object, arena_);
        if (storable) continue;
        result.conclude(Outcome::kError, "an API server would refuse what it makes: " +
                                             (result.concerns_secret ? std::string(kWithheld)
                                                                     : storable.error().message));
        result.generated.clear();
        break;
      }
      if (scenario_.is_one_release && !result.patched_target.same_as(result.target))
        cluster_.replace(kube::ObjectRef::of(result.target), result.patched_target);
    }
  }

  void note_unanswered(const Location& where) {
    for (const std::string& what : cluster_.take_unanswered()) {
      if (told_.insert(to_string(where) + what).second) gaps.push_back({where, what});
    }
  }

  // With no cluster, a target or a source that was not given is not known to be missing.
  void allow_for_no_cluster(RuleResult& result) {
    if (result.rule->type == RuleType::kMutateExisting && scenario_.targets.empty() &&
        !(scenario_.is_one_release && !result.target.is_null())) {
      result = {.policy = result.policy, .rule = result.rule};
      result.conclude(Outcome::kError,
                      "the rule changes other objects, and none was given: add "
                      "--target-resource, or targetResources in a test");
    }
    if (!result.source_missing || !result.rule->facts.writes.clones) return;
    cluster_.take_unanswered();
    const std::string what =
        fmt::format("rule \"{}\" matched, but what it clones was not given: {}", result.rule->name,
                    result.message);
    if (told_.insert(to_string(result.rule->where())).second)
      gaps.push_back({result.rule->where(), what});
    result.conclude(Outcome::kPass, "");
  }

  const Scenario& scenario_;
  const PolicySet& set_;
  ScenarioCluster& cluster_;
  const Lookup& lookup_;
  ListedKeys keys_;
  Arena& arena_;
  Presenter presenter_;
  const bool is_apart_;
  std::set<std::string> told_;
  // The last object that was given its defaults, before and after.
  Value undefaulted_;
  Value defaulted_;
  std::optional<std::set<const Policy*>> settled_;
  Arena scratch_;
  Value object_;                         // of the current request, with the mutations so far
  std::optional<kube::Request> review_;  // the one being replayed
};

}  // namespace

Findings evaluate(const Scenario& scenario) {
  const auto cluster = std::make_shared<ScenarioCluster>(scenario);
  Findings findings{.lookup = cluster};
  const Lookup& lookup = scenario.live != nullptr ? *scenario.live : *cluster;
  if (scenario.mock) findings.mock = scenario.mock(lookup);
  const PolicySet set(scenario.policies.policies, scenario.policies.exceptions);
  Runner runner(scenario, set, *cluster, findings.mock ? *findings.mock : lookup, *findings.arena);
  for (const Node& resource : scenario.resources) runner.check(resource, findings.resources);
  for (const Node& payload : scenario.payloads)
    findings.resources.push_back(runner.check_payload(payload));
  for (const Node& review : scenario.reviews) findings.resources.push_back(runner.replay(review));
  // The slips in a cluster's own policies are not for its users to mend.
  Scenario inputs = scenario;
  if (scenario.destination) inputs.policies.policies.clear();
  findings.gaps = find_gaps(inputs, lookup);
  std::ranges::move(runner.gaps, std::back_inserter(findings.gaps));
  return findings;
}

std::optional<Findings> evaluate_apart(const Scenario& scenario, const PolicySet& set,
                                       ScenarioCluster& cluster, std::span<const Node> resources) {
  const Tripwire lookup(cluster);
  Findings findings;
  Runner runner(scenario, set, cluster, lookup, *findings.arena, true);
  for (const Node& resource : resources) {
    runner.check(resource, findings.resources);
    if (lookup.tripped() || runner.may_need_others) return std::nullopt;
  }
  findings.gaps = std::move(runner.gaps);
  return findings;
}

std::string_view verdict_of(const RuleResult& result, bool audit_warns) {
  const bool is_held_back = result.outcome == Outcome::kPass
                                ? result.would != Would::kNothing
                                : result.outcome == Outcome::kFail && result.policy->monitors;
  return is_held_back ? "warn" : verdict_in_any_mode(result, audit_warns);
}

std::string_view verdict_in_any_mode(const RuleResult& result, bool audit_warns) {
  const bool audited =
      result.rule->type == RuleType::kValidate && result.action == FailureAction::kAudit;
  if (result.outcome == Outcome::kFail && (!result.policy->scored || (audit_warns && audited))) {
    return "warn";
  }
  return to_string(result.outcome);
}

std::vector<std::string> explain(const RuleResult& result) {
  std::vector<std::string> lines;
  for (const Violation& violation : result.violations) {
    const std::string where = to_string(violation.where);
    lines.push_back(mismatch_text(violation) + (where.empty() ? "" : " (" + where + ")"));
  }
  return lines;
}

}  // namespace usher::offline
