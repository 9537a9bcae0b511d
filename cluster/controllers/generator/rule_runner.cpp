// Evaluating a rule, and the rules that act once. synchronize.cpp has the rest of RuleRunner.
#include "cluster/controllers/generator/rule_runner.h"

#include <fmt/core.h>

#include "cluster/controllers/generator/digest.h"
#include "cluster/controllers/generator/journal.h"
#include "engine/run/admission.h"
#include "engine/value/build.h"
#include "engine/value/json.h"
#include "engine/value/salvage.h"
#include "engine/value/text.h"
#include "telemetry/log.h"
#include "telemetry/policy_counts.h"

namespace usher::cluster::generator {
namespace {

using namespace std::chrono_literals;
using kube::Operation;

constexpr auto kLongestEvaluation = 1min;

// The AdmissionRequest that a rule sees.
Value replayed(const TriggerEvent& event, const Trigger& trigger, Value object, Arena& arena) {
  const auto type = kube::GroupVersionKind::of(trigger.ref.api_version, trigger.ref.kind);
  const Value known = make_object(
      {{"kind", make_object({{"group", Value::string(type.group)},
                             {"version", Value::string(type.version)},
                             {"kind", Value::string(type.kind)}},
                            arena)},
       {"name", Value::string(trigger.ref.name)},
       {"namespace", Value::string(type.is_namespace() ? trigger.ref.name : trigger.ref.ns)}},
      arena);
  Value request = with(overlay(known, event.request.value(), arena), "object", object, arena);
  for (const std::string_view note : {kByUsher, kStored, kFoldable, kTruncated})
    request = without(request, note, arena);
  return request;
}

}  // namespace

Attempt<RuleResults> RuleRunner::evaluate(const RulePlan& rule, const TriggerEvent& event,
                                          Value object, Arena& arena) const {
  const auto request = kube::Request::from_admission(replayed(event, trigger_, object, arena));
  if (!request) return failure(Failure::Kind::kHopeless, request.error().message);
  if (event.has(kTruncated) && rule.reads(kReadsContent) &&
      (rule.reads(kReadsOldObject) || live_.is_null())) {
    return failure(Failure::Kind::kHopeless,
                   "the trigger was too large to record, and the rule reads what it held");
  }
  thwarted_ = false;
  const auto lookup = leader_.shared.lookup.until(Clock::now() + kLongestEvaluation,
                                                  leader_.api.stop_token(), &thwarted_);
  Environment environment = leader_.shared.environment(*lookup);
  environment.ambient.now = event.time;
  const std::string seed = event.id + rule.id.label_selector();
  environment.ambient.random_seed = seed;

  // Under applyRules: One the rules before this one have a say, so all are evaluated.
  const Rule* only = rule.policy->apply_one_rule ? nullptr : rule.rule;
  RuleResults results =
      admit(*request,
            {.phases = Course::phases_of({rule.rule->type}), .policy = rule.policy, .rule = only},
            plan_.set(), environment, arena);
  std::erase_if(results, [&](const RuleResult& result) { return result.rule != rule.rule; });

  return results;
}

Attempt<> RuleRunner::failure_of(const RulePlan& rule, const RuleResult& result) const {
  if (result.outcome != Outcome::kError && result.outcome != Outcome::kFail) return {};
  if (result.source_missing && rule.generates())
    return failure(Failure::Kind::kNoSource, result.describe());
  const bool may_pass = thwarted_ || MemoryRefused::is_behind(result.cause());
  return failure(may_pass ? Failure::Kind::kRefused : Failure::Kind::kFailed, result.describe());
}

// A rule whose writes failed has not passed. What the next attempt may well mend is no result yet.
void RuleRunner::tell(RuleResults results, const Attempt<>& done) const {
  if (!done && done.error().kind <= Failure::Kind::kBraked) return;
  for (const RuleResult& result : results) metrics::count_leniency(result);
  if (!done && !results.empty()) {
    results = {{.policy = results[0].policy,
                .rule = results[0].rule,
                .outcome = Outcome::kError,
                .message = done.error().message}};
  }

  std::erase_if(results, [this](const RuleResult& result) {
    const bool of_target = result.rule->reports_on_objects && !result.target.is_null();
    if (of_target) leader_.shared.options.on_results(result.target, {&result, 1});
    return of_target;
  });
  leader_.shared.options.on_results(live_, results);
}

Attempt<Wanted> RuleRunner::want(const RulePlan& rule, const Generated& generated,
                                 Arena& arena) const {
  const auto ref = kube::ObjectRef::of(generated.object);
  const auto resource = leader_.shared.cluster.discovery.resolve(ref.api_version, ref.kind);
  if (!resource) return failure(Failure::Kind::kRefused, resource.error().message);
  if (is_partial(generated.source))
    return failure(Failure::Kind::kNoSource,
                   "the source cannot be read: " + std::string(kWhyPartial));
  Wanted wanted(generated, *resource, rule.id, trigger_, arena);
  if (resource->namespaced && ref.ns.empty()) {
    return failure(Failure::Kind::kHopeless, wanted.key.describe() + " needs a namespace");
  }
  if (!rule.policy->ns.empty() && wanted.key.ns != rule.policy->ns) {
    return failure(Failure::Kind::kHopeless,
                   wanted.key.describe() + " is outside the Policy's namespace");
  }
  wanted.mark.target = rule.target;
  wanted.server_side_apply = rule.policy->server_side_apply;
  wanted.may_recreate = rule.policy->may_recreate;
  wanted.concerns_secret = may_quote_secret(*rule.rule, wanted.trigger.ref.kind);
  return wanted;
}

void RuleRunner::follow_sources(const RulePlan& rule, const RuleResult& result,
                                Clock::time_point read_at) {
  const auto catalog = leader_.shared.cluster.discovery.catalog();
  for (const CloneQuery& query : result.clone_queries) {
    const auto resource = catalog->find(query.api_version, query.kind);
    if (!resource) continue;
    const std::string ns(resource->namespaced ? query.ns : "");
    if (!rule.policy->ns.empty() && ns != rule.policy->ns) continue;
    const std::string policy = rule.policy->key();
    leader_.watches.need(policy, Watches::Role::kSource, *resource, ns);
    // The policy may have gone during this visit, and its watches been released already.
    if (!leader_.ledger_of(policy)) leader_.policies.add(policy);
    leader_.tracker.depend(trigger_, rule.id,
                           {resource->group, resource->kind, ns, std::string(query.name)}, read_at);
  }
}

Attempt<> RuleRunner::run(const RulePlan& rule, const TriggerEvent& event,
                          Memory::Progress& progress) {
  // Such a record only says that the trigger of a synchronised rule is gone.
  if (!rule.runs_on(event.operation()) && event.operation() == Operation::kDelete) return {};
  if (rule.policy->monitors) return rehearse(rule, event);
  if (!rule.generates()) return mutate(rule, event, progress);
  if (!rule.synchronized() || live_.is_null() || event.operation() == Operation::kDelete) {
    return generate_once(rule, event);
  }
  return synchronize(rule, event, Reason::kTrigger, true);
}

// An error is a result like any other here: no work is owed, so nothing is tried again.
Attempt<> RuleRunner::rehearse(const RulePlan& rule, const TriggerEvent& event) const {
  Arena arena;
  USHER_TRY(RuleResults results, evaluate(rule, event, event.subject(live_), arena));
  tell(std::move(results), {});
  return {};
}

Attempt<> RuleRunner::generate_once(const RulePlan& rule, const TriggerEvent& event) {
  Arena arena;
  const Clock::time_point read_at = Clock::now();
  USHER_TRY(const RuleResults results, evaluate(rule, event, event.subject(live_), arena));
  const auto store = [&](const Generated& generated) -> Attempt<> {
    USHER_TRY(const Wanted wanted, want(rule, generated, arena));
    USHER_TRY(const bool made, leader_.writer.create_if_absent(wanted));
    if (made) leader_.report_success(rule, wanted.object);
    if (made || !rule.writes().overwrites) return {};
    if (event.has(kByUsher)) USHER_CHECK(leader_.brake.pass(wanted.key));
    return leader_.writer.reapply(wanted, rule.id);
  };
  Attempt<> worst;
  for (const RuleResult& result : results) {
    keep_worst(worst, failure_of(rule, result));
    if (result.source_missing) follow_sources(rule, result, read_at);
    for (const Generated& generated : result.generated) keep_worst(worst, store(generated));
  }
  tell(results, worst);
  return worst;
}

// A run on an existing trigger is by nobody, and the next leader may make it again under another
// id.
Stamp RuleRunner::stamp_of(const RulePlan& rule, const TriggerEvent& event) const {
  const std::string name = rule.id.label_selector();
  if (event.request["userInfo"].is_object()) return {trigger_.key(), digest(event.id + name)};
  return {rule.policy->key(), digest(fmt::format("{} {} {} {}", rule.policy->uid(),
                                                 rule.policy->generation(), trigger_.key(), name))};
}

Attempt<> RuleRunner::store_mutation(const RulePlan& rule, const TriggerEvent& event,
                                     const RuleResult& result, Arena& arena) const {
  const Resource& resource = *result.target_resource;
  if (!rule.writes().cumulative)
    return leader_.writer.store_mutation(resource, result.patched_target,
                                         std::string(kMutationManager), result.concerns_secret);
  const Stamp stamp = stamp_of(rule, event);
  if (stamp.is_on(result.target)) return {};
  const auto is_unfinished = [this](const std::string& work) {
    if (!leader_.records->synced() || leader_.records->find(leader_.shared.options.ns, work))
      return true;
    const Policy* policy = plan_.set().find(work);
    const auto ledger = policy == nullptr ? nullptr : leader_.ledger_of(work);
    return policy != nullptr && (!ledger || ledger->scanned_generation != policy->generation());
  };
  const auto write = [&] {
    return leader_.writer.store_mutation(resource,
                                         stamp.put_on(result.patched_target, is_unfinished, arena),
                                         stamp.field_manager(resource), result.concerns_secret);
  };
  if (resource.subresource.empty()) return write();
  const JournalEntry entry{.api = leader_.api,
                           .ns = leader_.shared.options.ns,
                           .stamp = stamp,
                           .trigger = trigger_.key(),
                           .target = result.target,
                           .is_unfinished = is_unfinished};
  return entry.write_once(write);
}

Attempt<> RuleRunner::mutate(const RulePlan& rule, const TriggerEvent& event,
                             Memory::Progress& progress) {
  Arena arena;
  USHER_TRY(const RuleResults results, evaluate(rule, event, event.subject(live_), arena));
  const auto store = [&](const RuleResult& result) -> Attempt<> {
    const ObjectKey key = ObjectKey::of(result.target);
    // A patch may append or count, so another attempt passes over the targets that are done.
    if (progress.mutated.contains(key)) return {};
    USHER_CHECK(failure_of(rule, result));
    if (result.target.is_object()) progress.reached.insert(key);
    if (result.outcome != Outcome::kPass || result.patched_target == result.target) return {};
    if (ObjectKey::of(result.patched_target) != key ||
        (!rule.policy->ns.empty() && key.ns != rule.policy->ns)) {
      return failure(Failure::Kind::kHopeless,
                     fmt::format("the rule may not write {}",
                                 ObjectKey::of(result.patched_target).describe()));
    }
    if (event.has(kByUsher)) USHER_CHECK(leader_.brake.pass(key));
    USHER_CHECK(store_mutation(rule, event, result, arena));
    progress.mutated.insert(key);
    leader_.report_success(rule, result.target);
    return {};
  };
  Attempt<> worst;
  for (const RuleResult& result : results) keep_worst(worst, store(result));
  tell(results, worst);
  return worst;
}

}  // namespace usher::cluster::generator
