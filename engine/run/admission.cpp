#include "engine/run/admission.h"

#include <algorithm>
#include <bit>

#include <fmt/core.h>

#include "engine/formats/all.h"
#include "engine/kube/pod_update.h"
#include "engine/model/program.h"
#include "engine/model/trace.h"
#include "engine/run/exception_namespaces.h"
#include "engine/run/monitoring.h"
#include "engine/run/stable_sort.h"
#include "engine/value/build.h"
#include "engine/value/json_patch.h"
#include "engine/value/salvage.h"

namespace usher {
namespace {

// `patched`, less any change to a Pod template that must stay its owner's.
Value sparing_owned_template(Value object, Value patched, RuleResult& result, Arena& arena) {
  const Value pod = object["spec"]["template"];
  if (patched.same_as(object) || !kube::has_its_owners_template(object) ||
      patched["spec"]["template"] == pod) {
    return patched;
  }
  patched = with_path(patched, {"spec", "template"}, pod, arena);
  if (patched != object) return patched;
  result.conclude(Outcome::kSkip, "no patches applied: the Pod template is its owner's");
  return object;
}

// `object` is the request's, from before the rule that gave `result`.
void spare_owned_templates(Value object, RuleResult& result, Inputs& inputs) {
  result.patched_target =
      sparing_owned_template(result.target, result.patched_target, result, inputs.arena());
  const Value patched = inputs.request().object;
  const Value kept = sparing_owned_template(object, patched, result, inputs.arena());
  if (!kept.same_as(patched)) inputs.set_object(kept);
}

// An API server would refuse such a change, or drop it without a word.
void refuse_misfits(Value object, RuleResult& result, Inputs& inputs) {
  const bool on_target = !result.target.is_null();
  const Result<void> fits =
      kube::check_change(on_target ? result.target : object,
                         on_target ? result.patched_target : inputs.request().object,
                         inputs.environment().unknown_fields, inputs.arena());
  if (fits) return;
  result.conclude(Outcome::kError, "the patch does not fit: " + fits.error().message);
  result.patched_target = result.target;
  inputs.set_object(object);
}

// An error quotes only what an expression has read, so without `has_read_one` it may stay.
void withhold_secrets(RuleResult& result, bool has_read_one) {
  result.concerns_secret = true;
  for (Violation& violation : result.violations)
    violation.expected = violation.actual = "(withheld)";
  const bool may_quote =
      result.quotes_values || (result.outcome == Outcome::kError && has_read_one);
  if (!may_quote || result.message.empty()) return;
  for (Violation& violation : result.violations) violation.path.clear();
  result.withheld = std::exchange(result.message, kWithheld);
  result.public_message.clear();
}

bool is_fault(const RuleResult& result) {
  return result.outcome == Outcome::kFail || result.outcome == Outcome::kError;
}

// The first format speaks for the others, but has no room for several results of one rule.
void word_denial(const kube::Request& request, std::vector<const RuleResult*> blocking,
                 Decision& decision) {
  const auto format_of = [](const RuleResult* result) { return result->policy->kind->format; };
  const auto is_item = [](const RuleResult* result) { return result->policy->kind->itemizes; };
  std::vector<const RuleResult*> items;
  std::ranges::copy_if(blocking, std::back_inserter(items), is_item);
  std::erase_if(blocking, is_item);
  for (const auto* part : {&blocking, &items}) {
    if (part->empty()) continue;
    const Format* first = *std::ranges::find_first_of(all_formats(), *part, {}, {}, format_of);
    const std::string words = first->denial(request, *part);
    decision.forbidden = !decision.denial && first->forbids();
    decision.denial = decision.denial ? *decision.denial + "\n" + words : words;
  }
}

}  // namespace

kube::Request with_parent_kind(kube::Request request, const Lookup* lookup, Arena& arena) {
  const Value resource = request.admission["resource"];
  if (request.subresource.empty() || !resource.is_object()) return request;
  const auto parent =
      (lookup != nullptr ? *lookup : no_cluster())
          .resource_named(resource["group"].as_string(), resource["version"].as_string(),
                          resource["resource"].as_string());
  if (parent) {
    request.kind = {arena.copy(parent->group), arena.copy(parent->version),
                    arena.copy(parent->kind)};
  }
  return request;
}

// Matching has a budget of its own, and leaves the arena with none.
Result<bool> rule_matches(const Policy& policy, const Rule& rule, Inputs& inputs) {
  if (!policy.ns.empty() && policy.ns != inputs.request().ns && !policy.for_json) {
    if (Trace* trace = inputs.trace()) {
      trace->note(fmt::format("a Policy applies only in its own namespace, {}", policy.ns),
                  policy.source["metadata"]["namespace"].where());
    }
    return false;
  }
  Result<bool> matched;
  try {
    inputs.renew_budget();
    matched = rule.program->matches(policy, rule, inputs);
  } catch (const BudgetExceeded& exceeded) {
    matched = fail(exceeded.what());
  }
  inputs.arena().set_budget({});
  return matched;
}

RuleResults admit(const kube::Request& request, Course course, const PolicySet& set,
                  const Environment& environment, Arena& arena) {
  RuleResults results;
  Admission(request, std::move(course), set, environment, arena, results).run();
  return results;
}

Admission::Admission(const kube::Request& request, Course course, const PolicySet& set,
                     const Environment& environment, Arena& arena, RuleResults& results)
    : given_(request),
      course_(std::move(course)),
      set_(set),
      environment_(environment),
      arena_(arena),
      results_(results),
      phases_left_(course_.phases) {
  present(request);
}

void Admission::present(const kube::Request& request) {
  inputs_.emplace(with_parent_kind(request, environment_.lookup, arena_), environment_, arena_);
}

// Where the action cannot be told, the stricter one leaves the matter to failurePolicy.
Stake Admission::stake_of(const Policy& policy, const Rule& rule) {
  const bool acts = policy.apply_one_rule
                        ? std::ranges::any_of(policy.rules, &Rule::acts)
                        : rule.acts && (rule.type != RuleType::kValidate ||
                                        rule.program->action(*inputs_).value_or(
                                            FailureAction::kEnforce) == FailureAction::kEnforce);
  if (acts) return policy.ns.empty() ? Stake::kCluster : Stake::kNamespace;
  return policy.ns.empty() ? Stake::kClusterAudit : Stake::kNamespaceAudit;
}

bool Admission::is_in(const Step& step, const Rule& rule) {
  return rule.type == step.phase && rule.pins_images == step.pins &&
         (course_.rule == nullptr || course_.rule == &rule) &&
         (environment_.trace != nullptr || rule.sieve.lets_through(request().kind.kind)) &&
         (!step.is_part || stake_of(*step.policy, rule) == step.stake);
}

void Admission::plan_phase(RuleType phase) {
  steps_.clear();
  position_ = 0;
  plan_steps({.phase = phase});
  if (phase == RuleType::kMutate && set_.pins_images()) plan_steps({.phase = phase, .pins = true});
}

void Admission::plan_steps(Step kind) {
  const RuleType phase = kind.phase;
  const auto add = [&](const Policy& policy) {
    if (!screened_ && course_.selects && !course_.selects(policy)) return;
    const auto is_its = [&](const Rule& rule) {
      return rule.type == phase && rule.pins_images == kind.pins;
    };
    kind.policy = &policy;
    if (!course_.by_stake) {
      if (std::ranges::any_of(policy.rules, is_its)) steps_.push_back(kind);
      return;
    }
    if (!policy.ns.empty() && policy.ns != request().ns) return;
    unsigned stakes = 0;
    for (const Rule& rule : policy.rules) {
      if (is_in(kind, rule)) stakes |= 1U << static_cast<unsigned>(stake_of(policy, rule));
    }
    const bool in_parts = std::popcount(stakes) > 1;
    has_parts_ |= in_parts;
    for (; stakes != 0; stakes &= stakes - 1)
      steps_.push_back({&policy, phase, static_cast<Stake>(std::countr_zero(stakes)), in_parts,
                        kind.pins, kind.screened});
  };
  if (course_.policy != nullptr) return add(*course_.policy);
  if (course_.visits_all) {
    for (const auto& policy : set_.policies()) add(*policy);
    return;
  }
  if (screened_) {
    for (const Screened& each : *screened_) {
      kind.screened = &each;
      if (!each.is_settled) add(*each.policy);
    }
  } else {
    for (const Policy* policy : set_.candidates(phase, request().kind.kind)) add(*policy);
  }
  if (phase == RuleType::kValidate && !std::ranges::is_sorted(steps_, {}, &Step::stake))
    stable_sort_by(steps_, &Step::stake);
}

std::span<const Screened> Admission::screen() {
  const auto phase = static_cast<RuleType>(std::countr_zero(course_.phases));
  return screened_.emplace(
      set_.screening(phase, request().kind.kind).run(*inputs_, course_.selects));
}

void Admission::add_pass(const Policy& policy, const Rule& rule) {
  results_.push_back({.policy = &policy,
                      .rule = &rule,
                      .action = rule.program->action(*inputs_).value_or(FailureAction::kEnforce),
                      .concerns_secret = !environment_.reveals_secrets &&
                                         may_quote_secret(rule, request().kind.kind, false)});
}

void Admission::add_passes() {
  for (const Screened& each : *screened_) {
    if (!each.is_settled) continue;
    for (const Rule& rule : each.policy->rules) {
      if (each.verdict_of(rule) == Screen::Verdict::kPass) add_pass(*each.policy, rule);
    }
  }
}

const Admission::Step* Admission::next() {
  for (; position_ == steps_.size() && phases_left_ != 0; phases_left_ &= phases_left_ - 1)
    plan_phase(static_cast<RuleType>(std::countr_zero(phases_left_)));
  return position_ < steps_.size() ? &steps_[position_] : nullptr;
}

bool Admission::may_block() {
  const Step& step = steps_[position_];
  return std::ranges::any_of(step.policy->rules, [&](const Rule& rule) {
    const bool is_rehearsed = step.policy->monitors && rule.type == RuleType::kMutate;
    return rule.may_block && (is_rehearsed || is_in(step, rule)) &&
           rule_matches(*step.policy, rule, *inputs_).value_or(true);
  });
}

bool Admission::later_may_block() const {
  return std::ranges::any_of(std::span(steps_).subspan(position_ + 1), [](const Step& step) {
    return std::ranges::any_of(step.policy->rules, [&](const Rule& rule) {
      return rule.may_block && rule.type == step.phase;
    });
  });
}

std::span<RuleResult> Admission::step() {
  const Step& step = steps_[position_++];
  const Policy& policy = *step.policy;
  earlier_results_ = results_.size();
  earlier_object_ = request().object;
  if (policy.monitors && step.phase == RuleType::kValidate) rehearse_mutations(policy);
  arena_.set_yielding(step.stake != Stake::kCluster);
  for (const Rule& rule : policy.rules) {
    if (!is_in(step, rule)) continue;
    const auto verdict = step.screened ? step.screened->verdict_of(rule) : Screen::Verdict::kOpen;
    if (verdict == Screen::Verdict::kPass) add_pass(policy, rule);
    if (verdict != Screen::Verdict::kOpen) continue;
    const Trace::Section section(environment_.trace, rule.name, TraceStep::Kind::kRule);
    inputs_->take_looked_up();
    const Result<bool> matched = rule_matches(policy, rule, *inputs_);
    if (matched && !*matched) continue;
    const std::size_t first = results_.size();
    const Value before = request().object;
    run_rule(policy, rule, matched);
    if (policy.monitors) hold_back(std::span(results_).subspan(first), before, request().object);
    if (course_.after_rule) course_.after_rule(std::span(results_).subspan(first));
    const auto applied = [](const RuleResult& result) {
      return result.outcome == Outcome::kPass || result.outcome == Outcome::kFail;
    };
    if (policy.apply_one_rule && std::ranges::any_of(std::span(results_).subspan(first), applied))
      break;
  }
  arena_.set_yielding(false);
  const std::span<RuleResult> made = std::span(results_).subspan(earlier_results_);
  if (policy.monitors && !rehearses_ && !request().object.same_as(earlier_object_)) {
    if (step.phase == RuleType::kMutate) {
      for (RuleResult& result : made) result.unstored = request().object;
    }
    inputs_->set_object(earlier_object_);
  }
  return made;
}

// A policy's validate rules would have seen what its own mutations made.
void Admission::rehearse_mutations(const Policy& policy) {
  if (!policy.has(RuleType::kMutate)) return;
  Environment untraced = environment_;
  untraced.trace = nullptr;
  RuleResults unheard;
  Admission own(request(), {.phases = Course::phases_of({RuleType::kMutate}), .policy = &policy},
                set_, untraced, arena_, unheard);
  own.rehearses_ = true;
  own.run();
  if (!own.request().object.same_as(request().object)) inputs_->set_object(own.request().object);
}

Exceptions Admission::exceptions_in_force(const Rule& rule) {
  const Exceptions named = set_.exceptions_for(rule);
  if (named.empty()) return named;
  exceptions_.clear();
  for (const PolicyException* exception : named) {
    const std::string_view why = why_not_in_force(*exception, request(), environment_.ambient.now);
    if (why.empty()) {
      exceptions_.push_back(exception);
    } else if (Trace* trace = environment_.trace) {
      trace->note(fmt::format("exception {} {}", exception->full_name(), why), exception->where());
    }
  }
  return exceptions_;
}

void Admission::run_rule(const Policy& policy, const Rule& rule, const Result<bool>& matched) {
  const auto action = rule.program->action(*inputs_);
  const auto blank = [&] {
    return RuleResult{
        .policy = &policy, .rule = &rule, .action = action.value_or(FailureAction::kEnforce)};
  };
  const auto add_error = [&](std::string message) {
    results_.emplace_back(blank()).conclude(Outcome::kError, std::move(message));
  };
  const auto withhold = [&](std::span<RuleResult> made, bool has_read_data) {
    const bool has_looked_up = inputs_->take_looked_up();
    if (environment_.reveals_secrets || !may_quote_secret(rule, request().kind.kind, has_looked_up))
      return;
    for (RuleResult& result : made) withhold_secrets(result, has_read_data || has_looked_up);
  };
  if (!matched) {
    add_error(matched.error().message);
    withhold(std::span(results_).last(1), matched.error().cause != Cause::kInvalid);
    return;
  }
  if (!action) return add_error(action.error().message);
  if (policy.fault) return add_error("the policy does not compile: " + to_string(*policy.fault));
  if (is_partial(given_.subject()))
    return add_error("the object cannot be read: " + std::string(kWhyPartial));
  const Value object = request().object;
  if (rule.type == RuleType::kMutate && object.is_null()) return;

  const std::size_t first = results_.size();
  std::optional<std::string> exceeded;
  const Arena::Mark mark = arena_.mark();
  try {
    inputs_->set_held(mark.size - arena_at_start_);
    inputs_->renew_budget();
    if (rule.is_autogen()) inputs_->see_template(kube::template_path_of(request().kind.kind));
    // A name in a query could carry data out of a namespace.
    inputs_->ambient().names = policy.ns.empty() ? &inputs_->lookup() : nullptr;
    inputs_->set_other_rules(answers_another_ ? nullptr : this);
    rule.program->run(blank(), exceptions_in_force(rule), *inputs_, results_);
    if (rule.pins_images && results_.size() > first && results_.back().outcome != Outcome::kError)
      results_.pop_back();
    for (RuleResult& result : std::span(results_).subspan(first)) {
      if (rule.type == RuleType::kValidate) continue;
      spare_owned_templates(object, result, *inputs_);
      refuse_misfits(object, result, *inputs_);
    }
  } catch (const BudgetExceeded& error) {
    exceeded = error.what();
  }
  inputs_->see_template({});
  arena_.set_budget({});
  withhold(std::span(results_).subspan(first), rule.facts.has(kReadsData | kReadsAnnotations));
  // Unless a value of the rule's lives on, what it made is no burden to the next.
  if (arena_.size() > mark.size + Arena::kLargeBlock && environment_.trace == nullptr &&
      !rule.writes_others() && request().object.same_as(object)) {
    const kube::Request same = request();
    inputs_.emplace(same, environment_, arena_);
    arena_.rewind(mark);
  }

  if (exceeded) add_error(*std::move(exceeded));
}

// A tenant's own policy vouches for nothing to the cluster's.
std::vector<ImageVerdict> Admission::image_verdicts() {
  const Policy& asker = *steps_[position_ - 1].policy;
  Environment untraced = environment_;
  untraced.trace = nullptr;
  std::vector<ImageVerdict> all;
  for (const Policy* policy : set_.candidates(RuleType::kValidate, request().kind.kind)) {
    if (!policy->ns.empty() && policy->ns != asker.ns) continue;
    if (policy->monitors && !asker.monitors) continue;
    for (const Rule& rule : policy->rules) {
      if (!rule.facts.verifies_images) continue;
      Arena scratch;
      RuleResults results;
      Admission other(
          request(),
          {.phases = Course::phases_of({RuleType::kValidate}), .policy = policy, .rule = &rule},
          set_, untraced, scratch, results);
      other.answers_another_ = true;
      other.run();
      for (RuleResult& result : results) std::ranges::move(result.images, std::back_inserter(all));
    }
  }
  return all;
}

void Admission::undo() {
  --position_;
  results_.resize(earlier_results_);
  kube::Request before = given_;
  before.object = earlier_object_;
  present(before);
}

void Admission::run() {
  while (next() != nullptr) step();
}

bool Admission::denies() const { return std::ranges::any_of(results_, &RuleResult::blocks); }

Decision Admission::decide() {
  if (has_parts_)
    stable_sort_by(results_, [](const RuleResult& each) { return each.policy->key(); });
  Decision decision;
  std::vector<const RuleResult*> blocking;
  for (const RuleResult& result : results_) {
    const bool mutates = result.rule->type == RuleType::kMutate;
    const bool acts =
        !result.policy->monitors && (mutates || result.action == FailureAction::kEnforce);
    const bool warns = is_fault(result) ? result.policy->emit_warning || acts
                                        : result.policy->emit_warning && mutates &&
                                              result.outcome == Outcome::kPass;
    if (result.blocks()) {
      blocking.push_back(&result);
    } else if (warns || result.warns) {
      decision.warnings.push_back(result.policy->kind->format->warning(result));
    }
  }
  if (!blocking.empty()) {
    word_denial(given_, std::move(blocking), decision);
  } else if (!given_.object.is_null() && !request().object.same_as(given_.object)) {
    decision.patch =
        diff(given_.object, without_immutable_changes(given_, request().object, arena_), arena_);
  }
  return decision;
}

std::vector<const Policy*> Admission::triggered() {
  // An update also concerns a rule that its object has ceased to match.
  const auto may_trigger = [&](const Policy& policy, const Rule& rule) {
    const Result<bool> matched = rule_matches(policy, rule, *inputs_);
    // The generator would take it that the conditions were met.
    if (!environment_.conditions_are_met)
      return matched ? *matched : MemoryRefused::is_behind(matched.error().message);
    if (matched.value_or(true)) return true;
    if (given_.operation != kube::Operation::kUpdate) return false;
    kube::Request earlier = request();
    earlier.object = earlier.old_object;
    Inputs before(earlier, environment_, arena_);
    return rule_matches(policy, rule, before).value_or(true);
  };
  std::vector<const Policy*> found;
  for (const RuleType type : {RuleType::kGenerate, RuleType::kMutateExisting}) {
    for (const Policy* policy : set_.candidates(type, request().kind.kind)) {
      if ((course_.selects && !course_.selects(*policy)) || std::ranges::count(found, policy) > 0)
        continue;
      const auto is_set_off = [&](const Rule& rule) {
        return rule.type == type && may_trigger(*policy, rule);
      };
      if (std::ranges::any_of(policy->rules, is_set_off)) found.push_back(policy);
    }
  }
  return found;
}

}  // namespace usher
