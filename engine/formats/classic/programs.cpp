#include "engine/formats/classic/programs.h"

#include <algorithm>

#include <fmt/core.h>

#include "engine/formats/classic/autogen.h"
#include "engine/formats/classic/generate/generation.h"
#include "engine/formats/classic/images/manifests.h"
#include "engine/formats/classic/images/programs.h"
#include "engine/formats/classic/mutate/mutation.h"
#include "engine/formats/classic/mutate/target.h"
#include "engine/formats/classic/unique_check.h"
#include "engine/formats/classic/writes.h"
#include "engine/model/trace.h"
#include "engine/value/build.h"
#include "engine/value/text.h"

namespace usher::classic {
namespace {

using context::Compiler;
using context::Scope;

const Exception& compiled(const PolicyException* exception) {
  return *static_cast<const Exception*>(exception);
}

// Whether the preconditions let the rule go on; otherwise `result` says why not.
bool enter(const context::Preamble& preamble, Scope& scope, RuleResult& result) {
  const auto answer = preamble.enter(scope);
  if (answer && answer->holds) return true;
  if (!answer) {
    result.conclude(Outcome::kError, answer.error().message);
    return false;
  }
  const std::string reason = answer->message(scope);
  result.conclude(Outcome::kSkip, "preconditions not met" + (reason.empty() ? "" : "; " + reason));
  return false;
}

void skip_for_exceptions(RuleResult& result, Exceptions exceptions) {
  std::vector<std::string> keys;
  keys.reserve(exceptions.size());
  for (const PolicyException* exception : exceptions) keys.push_back(exception->full_name());
  result.conclude(Outcome::kSkip, "rule is skipped due to policy exceptions " + join(keys, ", "));
  result.exceptions.assign(exceptions.begin(), exceptions.end());
}

// The changed object, which is `object` itself unless `result` is a pass.
Value patch(const mutate::Mutation& mutation, Value object, mutate::Mutation::Subject subject,
            Scope& scope, RuleResult& result) {
  auto patched = mutation.apply(object, subject, scope);
  if (patched && !patched->is_object())
    patched = fail("failed to patch resource: no object is left");
  if (!patched) {
    result.conclude(Outcome::kError, patched.error().message);
    return object;
  }
  // The metadata is most of an object, and if it is unchanged it is known to be within bounds.
  const bool keeps_metadata = (*patched)["metadata"].same_as(object["metadata"]);
  if (!patched->same_as(object))
    charge_tree(keeps_metadata ? without(*patched, "metadata", scope.arena()) : *patched,
                scope.arena());
  if (*patched == object) {
    result.conclude(Outcome::kSkip, "no patches applied");
    return object;
  }
  if (Trace* trace = scope.trace()) {
    trace->add({.kind = TraceStep::Kind::kMutation, .left = object, .right = *patched});
  }
  const std::string_view ns = kube::namespace_of(object);
  result.message = fmt::format("mutated {}/{}{}{}", object["kind"].as_string(),
                               kube::name_of(object), ns.empty() ? "" : " in namespace ", ns);
  return *patched;
}

// False when there was nothing to judge.
bool take_finding(validate::Finding&& finding, RuleResult& result) {
  result.conclude(finding.outcome, std::move(finding.message), finding.quotes_values);
  result.public_message = std::move(finding.public_message);
  result.violations = std::move(finding.violations);
  result.fails_too = finding.fails_too;
  std::ranges::move(finding.properties, std::back_inserter(result.properties));
  return finding.judged;
}

// These look at the object with no variable.
bool has_overlay(Value check) {
  return std::ranges::any_of(std::initializer_list<Value>{check["pattern"], check["anyPattern"],
                                                          check["podSecurity"]},
                             [](Value overlay) { return !overlay.is_null(); }) ||
         std::ranges::any_of(check["foreach"].items(), [](Value entry) {
           return !entry["elementScope"].as_bool(true) && has_overlay(entry);
         });
}

class Validating final : public ClassicProgram {
  using Exclusions = std::span<const validate::PodSecurityExclusions* const>;

  Result<void> compile_body(const Policy&, Rule& rule, Compiler& compiler,
                            const CompileOptions&) override {
    const Node validate = rule.source["validate"];
    USHER_TRY(validation_, validate::Validation::compile(validate, compiler));
    compiler.facts.reads_only_those = !webhook_conditions && extractors.empty();
    checks_pod_security_ = static_cast<bool>(validate["podSecurity"]);
    // Somebody else may have made the old object, so it excuses no update under a rule that judges
    // who writes, and not what is written.
    const bool judges_object =
        has_overlay(validate.value()) || (compiler.deciding & kReadsObject) != 0;
    const bool heeds_user = matcher.names_users() || (compiler.deciding & kReadsUser) != 0 ||
                            (webhook_conditions && webhook_conditions->may_read_user());
    if (compiler.facts.picks_users || (heeds_user && !judges_object))
      rule.allows_existing_violations = false;
    return {};
  }

  const validate::Validation* validation() const override { return &validation_; }

  bool is_excepted(Exceptions met) const override {
    return std::ranges::any_of(met, [this](const PolicyException* exception) {
      return !checks_pod_security_ || compiled(exception).pod_security.empty();
    });
  }

  bool run_body(Scope& scope, Exceptions met, RuleResult& result, RuleResults&) const override {
    std::vector<const validate::PodSecurityExclusions*> exclusions;
    for (const PolicyException* exception : met)
      exclusions.push_back(&compiled(exception).pod_security);
    validate::Finding finding = validation_.evaluate({scope, result.rule->name, exclusions});
    if (finding.outcome == Outcome::kPass) return finding.judged;
    if (finding.excepted) {
      skip_for_exceptions(result, met);
    } else if (finding.outcome == Outcome::kFail && failed_before(scope, result, exclusions)) {
      result.conclude(Outcome::kSkip,
                      "skipping the rule evaluation as pre-existing violations are allowed");
    } else {
      return take_finding(std::move(finding), result);
    }
    return finding.judged;
  }

  // Whether this is an update of an object whose creation the rule would have refused too.
  bool failed_before(const Scope& now, const RuleResult& result, Exclusions exclusions) const {
    if (now.request().operation != kube::Operation::kUpdate || now.request().old_object.is_null() ||
        result.action != FailureAction::kEnforce || !result.rule->allows_existing_violations) {
      return false;
    }
    const Trace::Section section(
        now.trace(), "allowExistingViolations: the old object, as if it were being created");
    // A trace has looked further than the verdict needed, which must not count against the rule.
    if (now.trace() != nullptr) now.inputs().renew_budget();
    kube::Request creation = now.request();
    creation.operation = kube::Operation::kCreate;
    creation.object = std::exchange(creation.old_object, Value());
    if (!creation.subresource.empty()) creation.kind = kube::gvk_of(creation.object);
    creation.subresource = {};
    Inputs before(creation, now.inputs().environment(), now.arena());
    if (!matches(*result.policy, *result.rule, before).value_or(false)) return false;
    before.see_template(now.inputs().template_path());
    Scope scope(before, now.owner());
    // What a test supplies for `request` tells of the update, not of this creation.
    if (const auto request = before.get("request", scope.owner().reads_roles))
      scope.bind("request", *request);
    const auto answer = preamble.enter(scope);
    return answer && answer->holds &&
           validation_.evaluate({scope, result.rule->name, exclusions}).outcome == Outcome::kFail;
  }

  validate::Validation validation_;
  bool checks_pod_security_ = false;
};

class ValidatingInCel final : public ClassicProgram {
 public:
  const cel_format::Frame& frame() const { return check_.frame(); }

 private:
  Result<void> compile_body(const Policy& policy, Rule& rule, Compiler& compiler,
                            const CompileOptions&) override {
    USHER_TRY(check_, cel_format::EmbeddedCheck::compile(rule.source, policy.ns, compiler.facts));
    compiler.may_block |= frame().may_block();
    return {};
  }
  bool run_body(Scope& scope, Exceptions, RuleResult& result, RuleResults&) const override {
    check_.run(result, scope.inputs());
    return true;
  }

  cel_format::EmbeddedCheck check_;
};

class Unique final : public ClassicProgram, KeySource {
  Result<void> compile_body(const Policy&, Rule& rule, Compiler& compiler,
                            const CompileOptions&) override {
    USHER_TRY(check_, UniqueCheck::compile(rule.source, preamble, compiler));
    for (const Interest& what : rule.interests)
      compiler.facts.add({Need::Use::kWork, {"get", "list", "watch"}, what});
    return {};
  }
  bool run_body(Scope& scope, Exceptions, RuleResult& result, RuleResults&) const override {
    auto finding = check_.judge(result, scope);
    if (finding) return take_finding(*std::move(finding), result);
    result.conclude(Outcome::kError, finding.error().message);
    return true;
  }

  const KeySource* keys() const override { return this; }
  Result<std::vector<std::string>> keys_of(const Policy& policy, const Rule& rule, Value object,
                                           Arena& arena) const override {
    USHER_TRY(const UniqueCheck::Keys found, check_.keys_of(policy, rule, object, arena));
    std::vector<std::string> ids(found.size());
    std::ranges::transform(found, ids.begin(), &UniqueCheck::Keys::value_type::first);
    return ids;
  }
  Result<bool> holds_its_keys(Inputs& inputs) const override { return matcher.matches(inputs); }

  UniqueCheck check_;
};

class Mutating final : public ClassicProgram {
  Result<void> compile_body(const Policy&, Rule& rule, Compiler& compiler,
                            const CompileOptions&) override {
    USHER_TRY(mutation_, mutate::Mutation::compile(rule.source["mutate"], compiler));
    return {};
  }
  bool run_body(Scope& scope, Exceptions, RuleResult& result, RuleResults&) const override {
    scope.inputs().set_object(patch(mutation_, scope.request().object,
                                    mutate::Mutation::Subject::kRequestObject, scope, result));
    return true;
  }

  mutate::Mutation mutation_;
};

class MutatingTargets final : public ClassicProgram {
  Result<void> compile_body(const Policy& policy, Rule& rule, Compiler& compiler,
                            const CompileOptions&) override {
    const Node mutate = rule.source["mutate"];
    for (const Node& node : mutate["targets"].items()) {
      USHER_TRY(targets_.emplace_back(), mutate::Target::compile(node, policy.ns, compiler));
    }
    USHER_TRY(mutation_, mutate::Mutation::compile(mutate, compiler));
    learn_targets(policy, mutate, mutation_, compiler.facts);
    return {};
  }

  bool run_body(Scope& scope, Exceptions, RuleResult& blank, RuleResults& results) const override {
    for (const mutate::Target& target : targets_) {
      const auto found = target.find(scope);
      if (!found) {
        RuleResult& result = results.emplace_back(blank);
        result.conclude(Outcome::kError, "failed to load targets: " + found.error().message);
        result.source_missing = found.error().cause != Cause::kOther;
        continue;
      }
      for (const auto& [object, resource] : *found) {
        scope.inputs().renew_budget();
        const Scope::Frame frame(scope);
        const Trace::Section section(
            scope.trace(), scope.trace() != nullptr
                               ? fmt::format("target {}/{}", resource.kind, kube::name_of(object))
                               : "");
        scope.bind("target", object);
        RuleResult result = blank;
        result.target = result.patched_target = object;
        result.target_resource = resource;
        if (enter(target.preamble(), scope, result))
          result.patched_target =
              patch(mutation_, object, mutate::Mutation::Subject::kTarget, scope, result);
        results.push_back(std::move(result));
      }
    }
    return false;
  }

  std::vector<mutate::Target> targets_;
  mutate::Mutation mutation_;
};

class Generating final : public ClassicProgram {
  Result<void> compile_body(const Policy& policy, Rule& rule, Compiler& compiler,
                            const CompileOptions&) override {
    USHER_TRY(generation_,
              generate::Generation::compile(rule.source["generate"], policy.ns, compiler));
    learn_generation(policy, rule, compiler.facts);
    return {};
  }

  bool run_body(Scope& scope, Exceptions, RuleResult& result, RuleResults&) const override {
    auto output = generation_.evaluate(scope);
    if (!output) {
      result.conclude(Outcome::kError, output.error().message);
      return true;
    }
    result.generated = std::move(output->objects);
    result.clone_queries = std::move(output->clone_queries);
    result.source_missing = !output->missing_sources.empty();
    if (result.source_missing)
      result.conclude(Outcome::kError, join(output->missing_sources, "; "));
    return true;
  }

  generate::Generation generation_;
};

// An exception that cannot be evaluated excepts nothing.
std::vector<const PolicyException*> exceptions_met(Exceptions exceptions, Scope& scope) {
  std::vector<const PolicyException*> met;
  if (exceptions.empty()) return met;
  // An exception is written for the kinds that it names.
  const kube::TemplatePath path = scope.inputs().template_path();
  scope.inputs().see_template({});
  for (const PolicyException* exception : exceptions) {
    Trace::Section section(scope.trace(),
                           scope.trace() != nullptr ? "exception " + exception->full_name() : "");
    section.conclude(false);
    if (!compiled(exception).matcher.matches(scope.inputs(), false).value_or(false)) continue;
    // A tenant could learn what the rule has looked up from whether a condition on it holds.
    std::optional<Scope> bare;
    if (exception->is_tenants) bare.emplace(scope.inputs(), scope.owner());
    const auto answer = compiled(exception).conditions.evaluate(bare ? *bare : scope);
    if (!answer || !answer->holds) continue;
    section.conclude(true);
    met.push_back(exception);
  }
  scope.inputs().see_template(path);
  return met;
}

}  // namespace

std::shared_ptr<ClassicProgram> ClassicProgram::make(const Rule& rule) {
  if (rule.source["verifyImages"].value().size() > 0) return make_image_program(rule.pins_images);
  if (rule.source["validate"]["manifests"]) return make_manifest_program();
  if (rule.type == RuleType::kGenerate) return std::make_shared<Generating>();
  if (rule.type == RuleType::kMutate) return std::make_shared<Mutating>();
  if (rule.type == RuleType::kMutateExisting) return std::make_shared<MutatingTargets>();
  if (rule.source["validate"]["cel"]) return std::make_shared<ValidatingInCel>();
  if (rule.source["validate"]["unique"]) return std::make_shared<Unique>();
  return std::make_shared<Validating>();
}

Result<bool> ClassicProgram::matches(const Policy& policy, const Rule& rule, Inputs& inputs) const {
  if (inputs.is_plain_json()) return false;
  Result<bool> matched = matcher.matches(inputs);
  if (matched.value_or(false) && rule.is_autogen() &&
      !is_meant_controller(policy, inputs.request()))
    return false;
  if (!webhook_conditions || !matched || !*matched) return matched;
  return webhook_conditions->fit(policy, inputs);
}

void ClassicProgram::run(RuleResult blank, Exceptions exceptions, Inputs& inputs,
                         RuleResults& results) const {
  const bool reads_roles = blank.rule->facts.has(kReadsRoles) ||
                           std::ranges::any_of(exceptions, [](const PolicyException* exception) {
                             return exception->facts.has(kReadsRoles);
                           });
  Scope scope(inputs, {blank.policy->name, blank.policy->ns, blank.rule->author_name, reads_roles,
                       &blank.rule->facts});
  if (const Value subject = inputs.request().subject();
      !extractors.empty() && extractors.has_kind(subject["kind"].as_string())) {
    const auto found = extractors.find(subject, scope);
    if (found) scope.bind("images", describe_images(*found, scope.arena()));
    if (!found && !blank.rule->source["verifyImages"])
      return results.emplace_back(std::move(blank))
          .conclude(Outcome::kError, found.error().message);
  }
  const bool entered =
      (preamble.empty() && scope.trace() == nullptr) || enter(preamble, scope, blank);
  for (const auto& [key, text] : report_properties)
    blank.properties.emplace_back(key, text.best_effort(scope));
  if (entered) {
    const std::vector<const PolicyException*> met = exceptions_met(exceptions, scope);
    if (is_excepted(met)) {
      skip_for_exceptions(blank, met);
    } else if (!run_body(scope, met, blank, results)) {
      return;
    }
  }
  results.push_back(std::move(blank));
}

const cel_format::Frame* cel_frame_of(const Rule& rule) {
  const auto* program = dynamic_cast<const ValidatingInCel*>(rule.program.get());
  return program != nullptr ? &program->frame() : nullptr;
}

}  // namespace usher::classic
