#include "engine/formats/cel/policy.h"

#include <algorithm>
#include <array>
#include <tuple>

#include <fmt/core.h>

#include "engine/formats/cel/autogen.h"
#include "engine/formats/cel/flow.h"
#include "engine/formats/cel/image_programs.h"
#include "engine/formats/cel/kyverno.h"
#include "engine/formats/cel/programs.h"
#include "engine/kube/object.h"
#include "engine/model/expiry.h"
#include "engine/value/build.h"

namespace usher::cel_format {
namespace {

// Kyverno's words, which name the field themselves.
constexpr const char* kNeedsConstraints =
    "spec.matchConstraints: Required value: a matchConstraints with at least one resource rule is "
    "required";

bool is_native(const Policy& policy) {
  return policy.kind->runner == DocumentKind::Runner::kApiServer;
}

bool deletes(const Policy& policy) {
  return policy.kind->runner == DocumentKind::Runner::kSchedule;
}

bool mutates(const Policy& policy) { return policy.kind->family.starts_with("Mutating"); }

bool checks_images(const Policy& policy) { return policy.kind->family.starts_with("Image"); }

bool is_enabled(const Node& spec, std::string_view feature, bool otherwise = false) {
  return spec.value()["evaluation"][feature]["enabled"].as_bool(otherwise);
}

bool has_targets(const Node& spec) {
  const Value targets = spec.value()["targetMatchConstraints"];
  return targets["resourceRules"].size() > 0 || targets["expression"].size() > 0;
}

bool has_action(Value actions, std::string_view action) {
  return std::ranges::count(actions.items(), Value::string(action)) > 0;
}

// Reads what it can, whatever the document's shape.
Policy read_settings(const Unit& unit) {
  const Node spec = unit.document["spec"];
  Policy policy = read_metadata(unit.kind, unit.document);
  if (!is_native(policy)) policy.excepted_as = fmt::format("{} {}", unit.kind.name, policy.name);
  // A GeneratingPolicy has no failurePolicy, and never holds a request up.
  if (spec["failurePolicy"].text() == "Ignore" || unit.kind.generates)
    policy.failure_policy = FailurePolicy::kIgnore;
  policy.states_failure_policy = static_cast<bool>(spec["failurePolicy"]);
  if (const Value timeout = spec.value()["webhookConfiguration"]["timeoutSeconds"];
      timeout.is_int())
    policy.timeout_seconds = static_cast<int>(std::clamp<std::int64_t>(timeout.as_int(), 1, 30));
  policy.for_json =
      deletes(policy) ? !spec["matchConstraints"] : spec["evaluation"]["mode"].text() == "JSON";
  const bool on_objects = !deletes(policy) && !policy.for_json;
  policy.admission = on_objects && is_enabled(spec, "admission", true);
  policy.background = on_objects && is_enabled(spec, "background", true);
  policy.emit_warning = has_action(spec.value()["validationActions"], "Warn");
  policy.retests_conditions = true;
  policy.reinvoked = spec["reinvocationPolicy"].text() == "IfNeeded";
  policy.registered_alone = policy.reinvoked && !is_native(policy);
  policy.reinvoked |= checks_images(policy);  // for a container that a later webhook adds
  policy.wants_native_form =
      spec.value()["autogen"]["validatingAdmissionPolicy"]["enabled"].as_bool();
  policy.server_side_apply = spec["useServerSideApply"].value().as_bool();
  policy.propagation = spec["deletionPropagationPolicy"].text();
  return policy;
}

Result<void> check_spec(Policy& policy) {
  const Node spec = policy.source["spec"];
  if (policy.name.empty() && !policy.source["metadata"]["generateName"])
    return fail(policy.source["metadata"]["name"].where(), "a policy needs metadata.name");
  if (!policy.for_json && spec["matchConstraints"]["resourceRules"].value().size() == 0) {
    return fail(spec["matchConstraints"].where(), kNeedsConstraints);
  }
  for (const Node& rule : spec["matchConstraints"]["resourceRules"].items()) {
    for (const char* key : {"apiGroups", "apiVersions", "resources"}) {
      if (rule[key].value().size() == 0)
        return fail(rule.where(),
                    fmt::format("a resource rule needs {}, or it matches nothing", key));
    }
    for (const Node& version : rule["apiVersions"].items()) {
      if (version.value().as_string().empty())
        return fail(version.where(), "a version cannot be empty: write v1, or * for all");
    }
    if (rule["operations"].value().size() == 0 && !deletes(policy))
      policy.warnings.push_back(
          {rule.where(), "this rule names no operations, so it is taken to match them all"});
  }
  if (const Node timeout = spec["webhookConfiguration"]["timeoutSeconds"];
      timeout && timeout.value().as_int() != policy.timeout_seconds) {
    return fail(timeout.where(), "the timeout must be from 1 to 30 seconds");
  }
  if (const Node conditions = spec["targetMatchConditions"];
      conditions.value().size() > 0 && !has_targets(spec) && !is_enabled(spec, "mutateExisting")) {
    policy.warnings.push_back({conditions.key_where(), "the policy has no targets to test"});
  }
  if (const Node native = spec["autogen"]["mutatingAdmissionPolicy"];
      native["enabled"].value().as_bool()) {
    return fail(native.key_where(), "autogen.mutatingAdmissionPolicy is not supported",
                Cause::kUnsupported);
  }
  return {};
}

// Adds the rules of one policy. For a policy with a fault it compiles only what they match.
class Builder {
 public:
  Builder(Policy& policy, const Unit& unit, bool salvages)
      : policy_(policy), spec_(policy.source["spec"]), unit_(unit), salvages_(salvages) {}

  Result<void> build() {
    if (is_native(policy_)) return add_bindings();
    if (deletes(policy_)) return add(RuleType::kDelete, {.spec = spec_});
    if (unit_.kind.generates) return add(RuleType::kGenerate, {.spec = spec_});
    if (checks_images(policy_)) USHER_CHECK(add_pinning());
    if (!mutates(policy_)) return add_with_controllers(RuleType::kValidate);
    if (!has_targets(spec_)) USHER_CHECK(add_with_controllers(RuleType::kMutate));
    if (!has_targets(spec_) && !is_enabled(spec_, "mutateExisting")) return {};
    return add(RuleType::kMutateExisting, {.spec = spec_});
  }

 private:
  Result<void> add_with_controllers(RuleType type) {
    USHER_CHECK(add(type, {.spec = spec_}));
    if (policy_.for_json) return {};
    for (const ControllerSpec& made : controller_specs(spec_)) USHER_CHECK(add(type, made));
    if (!salvages_) offer_conditions();
    warn_of_unknown_controllers(spec_, policy_.warnings);
    return {};
  }

  Result<void> add_pinning() {
    const Value spec = spec_.value();
    const Value actions = spec["validationActions"];
    if (salvages_ || !policy_.admission ||
        !spec["validationConfigurations"]["mutateDigest"].as_bool(true) ||
        (actions.size() > 0 && !has_action(actions, "Deny")))
      return {};
    USHER_CHECK(add(RuleType::kMutate, {.spec = spec_}));
    for (const ControllerSpec& made : controller_specs(spec_))
      USHER_CHECK(add(RuleType::kMutate, made));
    return {};
  }

  Result<void> add_bindings() {
    const RuleType type = mutates(policy_) ? RuleType::kMutate : RuleType::kValidate;
    for (const Node& binding : salvages_ ? std::vector<Node>() : unit_.attachments) {
      USHER_CHECK(policy_shapes().check(binding, "AdmissionPolicyBinding"));
      USHER_CHECK(add(type, {.spec = spec_}, binding));
    }
    return policy_.rules.empty() ? add(type, {.spec = spec_}) : Result<void>();
  }

  Result<Constraints> compile_constraints(const Node& node) const {
    auto constraints = Constraints::compile(node);
    if (constraints || !salvages_) return constraints;
    Arena arena;
    const Value rules = make_object({{"resourceRules", node.value()["resourceRules"]}}, arena);
    return Constraints::compile(node.rewritten(Document::copy_of(rules)));
  }

  Result<void> compile_expressions(Rule& rule, const Node& binding, CelProgram& program) const {
    const Node& spec = rule.source;
    charge_compiling(spec.value(), unit_.meter);
    const bool native = is_native(policy_);
    Compiler compiler(
        {.libraries = (native ? cel::kKubernetes | cel::kAuthorizer : libraries_for(policy_.ns)) |
                      (checks_images(policy_) ? cel::kSignatures : 0U) |
                      (mutates(policy_) ? cel::kPatches : 0U) |
                      (unit_.kind.generates ? cel::kGenerator : 0U),
         .params = static_cast<bool>(spec["paramKind"]),
         .exceptions = !native});
    Frame& frame = program.frame;
    if ((rule.type == RuleType::kValidate || rule.pins_images) && !native)
      frame.dialect = Frame::Dialect::kValidating;
    USHER_TRY(frame.parameters,
              Parameters::compile(spec["paramKind"], binding["spec"]["paramRef"]));
    USHER_TRY(frame.variables, compiler.declare_variables(spec["variables"]));
    USHER_TRY(frame.conditions, compiler.compile_conditions(
                                    spec[deletes(policy_) ? "conditions" : "matchConditions"]));
    USHER_CHECK(program.compile_body(spec, compiler));
    frame.expressions = compiler.expressions();

    rule.may_block |= frame.may_block();
    program.learn(policy_, rule);
    if (!rule.is_autogen() && !rule.pins_images)
      std::ranges::copy(program.warnings(), std::back_inserter(policy_.warnings));
    if (std::ranges::any_of(program.constraints, &Constraints::selects_namespaces))
      rule.facts.reads |= kReadsNamespace;
    if (const Node params = spec["paramKind"]) {
      const auto type = kube::gvk_of(params.value());
      rule.facts.add(
          {Need::Use::kScan,
           {"get", "list"},
           {.kind = {std::string(type.group), std::string(type.version), std::string(type.kind)},
            .where = params.where()}});
      if (type.kind == "Secret") rule.facts.reads |= kReadsSecrets;
    }
    return {};
  }

  Result<void> add(RuleType type, const ControllerSpec& from, const Node& binding = {}) {
    const Node& spec = from.spec;
    const auto program = salvages_ ? std::make_shared<CelProgram>()
                         : checks_images(policy_)
                             ? make_image_program(policy_, type == RuleType::kMutate)
                             : CelProgram::make(type);
    for (const Node& node : {spec["matchConstraints"], binding["spec"]["matchResources"]}) {
      if (!node) continue;
      USHER_TRY(program->constraints.emplace_back(), compile_constraints(node));
    }
    program->binding = kube::name_of(binding.value());

    const Value actions = (binding ? binding["spec"] : spec).value()["validationActions"];
    const bool enforces = actions.size() == 0 || has_action(actions, "Deny");
    if (!enforces) program->failure_action = FailureAction::kAudit;

    Rule rule{
        .name = std::string(from.prefix) + policy_.name,
        .author_name = policy_.name,
        .type = type,
        .source = spec,
        .acts = type != RuleType::kValidate || enforces,
        .skip_background_requests =
            spec.value()["evaluation"]["skipBackgroundRequests"].as_bool(true),
        .synchronize = is_enabled(spec, "synchronize"),
        .orphan_downstream_on_policy_delete = is_enabled(spec, "orphanDownstreamOnPolicyDelete"),
        .only_existing = type == RuleType::kMutateExisting && !has_targets(spec_),
        .reports_on_objects = mutates(policy_),
        .pins_images = checks_images(policy_) && type == RuleType::kMutate,
        .program = program};
    if (!program->constraints.empty() && !policy_.for_json)
      rule.interests = program->constraints.front().interests();
    if (rule.is_autogen()) rule.sieve = KindSieve(rule.interests);
    rule.may_block = rule.facts.repeats_what_it_reads = rule.writes_others();
    rule.applies_to_existing = rule.writes_others() && (is_enabled(spec, "generateExisting") ||
                                                        is_enabled(spec, "mutateExisting"));
    if (!salvages_) USHER_CHECK(compile_expressions(rule, binding, *program));
    policy_.rules.push_back(std::move(rule));
    return {};
  }

  // The API server is given the match conditions that it can evaluate, so that what they leave out
  // does not depend on usher's being up. usher evaluates them all again.
  void offer_conditions() {
    Arena arena;
    ArrayBuilder offered(arena);
    for (const Node& condition : spec_["matchConditions"].items()) {
      Compiler plain({.namespace_object = false});
      const auto expression = plain.compile(condition["expression"], only(cel::Kind::kBool));
      // The API server needs to know the type, which a bare field does not have.
      if (!expression || expression->type() != only(cel::Kind::kBool)) continue;
      std::string text = condition["expression"].text();
      if (std::ranges::any_of(policy_.rules, &Rule::is_autogen))
        text = fmt::format("request.resource.resource != 'pods' || (\n{}\n)", text);
      offered.push(make_object(
          {{"name", make_string(fmt::format("condition-{}", offered.size() + 1), arena)},
           {"expression", make_string(text, arena)}},
          arena));
    }
    if (!offered.empty()) policy_.match_conditions = Document::copy_of(offered.build());
  }

  Policy& policy_;
  const Node spec_;
  const Unit& unit_;
  const bool salvages_;
};

Result<void> check_for_schedule(Policy& policy, const Unit& unit) {
  const Node spec = policy.source["spec"];
  USHER_TRY(const kube::Schedule schedule, kube::Schedule::parse(spec["schedule"].snippet()));
  if (policy.for_json) {
    if (unit.options.served.empty()) return {};
    return fail(spec["matchConstraints"].where(), kNeedsConstraints);
  }
  policy.schedule = schedule;
  for (const Interest& interest : policy.rules.front().interests) {
    if (!interest.plural.empty() && interest.kind.subresource.empty()) continue;
    return fail(spec["matchConstraints"].where(),
                "a DeletingPolicy must name each resource, with no wildcard or subresource");
  }
  if (!schedule.next({}))
    policy.warnings.push_back({spec["schedule"].where(), "this day never comes"});
  return {};
}

void warn_of_what_cannot_apply(Policy& policy, std::span<const kube::ApiResource> served) {
  const Node spec = policy.source["spec"];
  if (policy.for_json)
    policy.warnings.push_back(
        {spec["evaluation"].where(), "a policy for JSON has no effect in a cluster"});
  for (const Interest& interest : policy.rules.front().interests) {
    const auto includes = [&](const kube::ApiResource& each) { return interest.includes(each); };
    if (interest.plural.empty() || std::ranges::any_of(served, includes)) continue;
    policy.warnings.push_back(
        {spec["matchConstraints"].where(),
         fmt::format(
             "the cluster does not serve {} in {}; the policy will apply to them once it does",
             interest.plural,
             kube::GroupVersionKind{interest.kind.group, interest.kind.version}.api_version())});
  }
}

}  // namespace

Result<Policy> compile_policy(const Unit& unit) {
  Policy policy = read_settings(unit);
  USHER_CHECK(check_spec(policy));
  USHER_CHECK(Builder(policy, unit, false).build());
  if (deletes(policy)) USHER_CHECK(check_for_schedule(policy, unit));
  if (!unit.options.served.empty()) warn_of_what_cannot_apply(policy, unit.options.served);
  return policy;
}

Policy salvage_policy(const Unit& unit) {
  Policy policy = read_settings(unit);
  // Without its expressions and selectors a rule has nothing that can be at fault.
  std::ignore = Builder(policy, unit, true).build();
  return policy;
}

// An exception's author need not hold usher's rights, so it reads nothing beyond the request.
Result<std::shared_ptr<PolicyException>> compile_exception(const Unit& unit) {
  const Node spec = unit.document["spec"];
  if (spec["policyRefs"].value().size() == 0)
    return fail(spec["policyRefs"].where(), "an exception must name at least one policy");
  charge_compiling(spec.value(), unit.meter);
  Exception exception{{Origin::of(unit.kind, unit.document)}};
  Compiler compiler({.libraries = cel::kKubernetes | cel::kKyverno | cel::kChance});
  USHER_TRY(exception.frame.conditions, compiler.compile_conditions(spec["matchConditions"]));
  exception.frame.expressions = compiler.expressions();
  learn(exception.frame.expressions, {}, "", exception.facts);
  USHER_CHECK(set_expiry(exception, spec["expiresAt"]));
  exception.mode = spec["evaluationMode"].text();
  exception.background = spec["background"].value().as_bool(true);
  for (const Node& ref : spec["policyRefs"].items())
    exception.targets.push_back({ref["kind"].text() + " " + ref["name"].text(), {"*"}});
  return std::make_shared<Exception>(std::move(exception));
}

}  // namespace usher::cel_format
