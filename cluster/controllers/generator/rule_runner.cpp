// Evaluating a rule, and the rules that act once. synchronize.cpp has the rest of RuleRunner.
#include "cluster/controllers/generator/rule_runner.h"

#include <charconv>

#include <fmt/core.h>

#include "engine/policy/evaluation.h"
#include "engine/value/build.h"
#include "engine/value/json.h"
#include "engine/value/text.h"
#include "telemetry/log.h"

namespace usher::cluster::generator {
namespace {

using namespace std::chrono_literals;
using kube::Operation;

constexpr auto kLongestEvaluation = 1min;

// The AdmissionRequest that a rule sees.
Value replayed(const Occasion& occasion, const Trigger& trigger, Value object, Arena& arena) {
  const auto type = kube::GroupVersionKind::of(trigger.ref.api_version, trigger.ref.kind);
  const Value known = make_object(
      {{"kind", make_object({{"group", Value::string(type.group)},
                             {"version", Value::string(type.version)},
                             {"kind", Value::string(type.kind)}},
                            arena)},
       {"name", Value::string(trigger.ref.name)},
       {"namespace", Value::string(type.is_namespace() ? trigger.ref.name : trigger.ref.ns)}},
      arena);
  return with(overlay(known, without(occasion.request.value(), "byUsher", arena), arena), "object",
              object, arena);
}

bool handles_secrets(const RulePlan& rule, const Trigger& trigger) {
  return trigger.ref.kind == "Secret" ||
         contains(to_lower(to_json(rule.rule->source.value())), "secret");
}

}  // namespace

Attempt<RuleResults> RuleRunner::evaluate(const RulePlan& rule, const Occasion& occasion,
                                          Value object, Arena& arena) const {
  const auto request = kube::Request::from_admission(replayed(occasion, trigger_, object, arena));
  if (!request) return setback(Setback::Kind::kHopeless, request.error().message);
  const auto lookup =
      term_.shared.lookup.until(Clock::now() + kLongestEvaluation, term_.api.stop_token());
  Environment environment = term_.shared.environment(*lookup);
  environment.ambient.now = occasion.time;
  std::from_chars(occasion.id.data(), occasion.id.data() + occasion.id.size(),
                  environment.ambient.random_seed, 16);
  environment.ambient.random_seed ^= std::hash<std::string>()(rule.id.label_selector());

  // Under applyRules: One the rules before this one have a say, so all are evaluated.
  const Rule* only = rule.policy->apply_one_rule ? nullptr : rule.rule;
  Evaluation evaluation(plan_.set(), *request, environment, arena);
  RuleResults results;
  if (rule.generates()) {
    evaluation.generate(*rule.policy, results, only);
  } else {
    evaluation.mutate_existing(*rule.policy, results, only);
  }
  std::erase_if(results, [&](const RuleResult& result) { return result.rule != rule.rule; });
  arena.set_budget({});
  return results;
}

Attempt<> RuleRunner::failure_of(const RulePlan& rule, const RuleResult& result) const {
  if (result.outcome != Outcome::kError && result.outcome != Outcome::kFail) return {};
  if (result.source_missing && rule.generates())
    return setback(Setback::Kind::kNoSource, result.describe());
  return setback(rule.rule->may_block ? Setback::Kind::kRefused : Setback::Kind::kHopeless,
                 std::string(log::unless_secret(handles_secrets(rule, trigger_) ? "Secret" : "",
                                                result.describe())));
}

// A rule whose writes failed has not passed. What the next attempt may well mend is no result yet.
void RuleRunner::tell(RuleResults results, const Attempt<>& done) const {
  if (!done && done.error().kind <= Setback::Kind::kBraked) return;
  if (!done && !results.empty()) {
    results = {{.policy = results[0].policy,
                .rule = results[0].rule,
                .outcome = Outcome::kError,
                .message = done.error().message}};
  }
  // A MutatingPolicy reports on what it changed, and not on what set it off.
  std::erase_if(results, [this](const RuleResult& result) {
    const bool of_target = result.policy->kind == PolicyKind::kMutating && !result.target.is_null();
    if (of_target) term_.shared.options.on_results(result.target, {&result, 1});
    return of_target;
  });
  term_.shared.options.on_results(live_, results);
}

Attempt<Wanted> RuleRunner::want(const RulePlan& rule, const generate::Generated& generated,
                                 Arena& arena) const {
  const auto ref = kube::ObjectRef::of(generated.object);
  const auto resource = term_.shared.cluster.discovery.resolve(ref.api_version, ref.kind);
  if (!resource) return setback(Setback::Kind::kRefused, resource.error().message);
  Wanted wanted(generated, *resource, rule.id, trigger_, arena);
  if (resource->namespaced && ref.ns.empty()) {
    return setback(Setback::Kind::kHopeless, wanted.key.describe() + " needs a namespace");
  }
  if (!rule.policy->ns.empty() && wanted.key.ns != rule.policy->ns) {
    return setback(Setback::Kind::kHopeless,
                   wanted.key.describe() + " is outside the Policy's namespace");
  }
  wanted.mark.target = rule.target;
  wanted.server_side_apply = rule.policy->server_side_apply;
  wanted.may_recreate = may_recreate(*rule.policy);
  return wanted;
}

void RuleRunner::follow_sources(const RulePlan& rule, const RuleResult& result,
                                Clock::time_point read_at) {
  const auto catalog = term_.shared.cluster.discovery.catalog();
  for (const generate::CloneQuery& query : result.clone_queries) {
    const auto resource = catalog->find(query.api_version, query.kind);
    if (!resource) continue;
    const std::string ns(resource->namespaced ? query.ns : "");
    if (!rule.policy->ns.empty() && ns != rule.policy->ns) continue;
    const std::string policy = rule.policy->key();
    term_.watches.need(policy, Watches::Role::kSource, *resource, ns);
    // The policy may have gone during this visit, and its watches been released already.
    if (!term_.ledger_of(policy)) term_.policies.add(policy);
    term_.tracker.depend(trigger_, rule.id,
                         {resource->group, resource->kind, ns, std::string(query.name)}, read_at);
  }
}

Attempt<> RuleRunner::run(const RulePlan& rule, const Occasion& occasion,
                          Memory::Progress& progress) {
  // Such a record only says that the trigger of a synchronised rule is gone.
  if (!rule.runs_on(occasion.operation()) && occasion.operation() == Operation::kDelete) return {};
  if (!rule.generates()) return mutate(rule, occasion, progress);
  if (!rule.synchronized() || live_.is_null() || occasion.operation() == Operation::kDelete) {
    return generate_once(rule, occasion);
  }
  return synchronize(rule, occasion, Reason::kTrigger, true);
}

Attempt<> RuleRunner::generate_once(const RulePlan& rule, const Occasion& occasion) {
  Arena arena;
  const Clock::time_point read_at = Clock::now();
  USHER_TRY(const RuleResults results, evaluate(rule, occasion, occasion.subject(live_), arena));
  Attempt<> worst;
  for (const RuleResult& result : results) {
    keep_worst(worst, failure_of(rule, result));
    if (result.source_missing) follow_sources(rule, result, read_at);
    for (const generate::Generated& generated : result.generated) {
      keep_worst(worst, want(rule, generated, arena).and_then([&](const Wanted& wanted) {
        return term_.writer.create_if_absent(wanted).map([&](bool made) {
          if (made) term_.report_success(rule, wanted.object);
        });
      }));
    }
  }
  tell(results, worst);
  return worst;
}

Attempt<> RuleRunner::mutate(const RulePlan& rule, const Occasion& occasion,
                             Memory::Progress& progress) {
  Arena arena;
  USHER_TRY(const RuleResults results, evaluate(rule, occasion, occasion.subject(live_), arena));
  const auto store = [&](const RuleResult& result) -> Attempt<> {
    const ObjectKey key = ObjectKey::of(result.target);
    // A patch may append or count, so another attempt passes over the targets that are done.
    if (progress.mutated.contains(key)) return {};
    USHER_CHECK(failure_of(rule, result));
    if (result.outcome != Outcome::kPass || result.patched_target == result.target) return {};
    if (ObjectKey::of(result.patched_target) != key ||
        (!rule.policy->ns.empty() && key.ns != rule.policy->ns)) {
      return setback(Setback::Kind::kHopeless,
                     fmt::format("the rule may not write {}",
                                 ObjectKey::of(result.patched_target).describe()));
    }
    if (occasion.request["byUsher"].as_bool()) USHER_CHECK(term_.brake.pass(key));
    USHER_CHECK(term_.writer.store_mutation(*result.target_resource, result.patched_target));
    progress.mutated.insert(key);
    term_.report_success(rule, result.target);
    return {};
  };
  Attempt<> worst;
  for (const RuleResult& result : results) keep_worst(worst, store(result));
  tell(results, worst);
  return worst;
}

}  // namespace usher::cluster::generator
