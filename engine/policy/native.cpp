#include "engine/policy/native.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "engine/kube/wildcard.h"
#include "engine/match/matcher.h"
#include "engine/policy/cel_program.h"
#include "engine/policy/program.h"
#include "engine/value/build.h"
#include "engine/value/json.h"
#include "engine/value/text.h"

namespace usher {
namespace {

constexpr unsigned kNativeLibraries = cel::kKubernetes | cel::kAuthorizer;

// "['a', 'b']"
std::string list_literal(Value texts) {
  std::vector<std::string> items;
  for (const Value text : texts.items()) {
    const std::string_view plain = text.as_string();
    items.push_back(plain.find_first_of("'\\\r\n") == std::string_view::npos
                        ? fmt::format("'{}'", plain)
                        : to_json(text));
  }
  return "[" + join(items, ", ") + "]";
}

// The parts that both kinds of policy give.
class Form {
 public:
  Form(const Policy& policy, Arena& arena)
      : arena_(arena), spec_(arena), binding_(arena), conditions_(arena) {
    spec_.add("failurePolicy",
              Value::string(policy.failure_policy == FailurePolicy::kFail ? "Fail" : "Ignore"));
  }

  template <class Texts>
  Value list_of(const Texts& texts) const {
    ArrayBuilder items(arena_);
    for (const auto& text : texts) items.push(make_string(text, arena_));
    return items.build();
  }
  Value named(std::string_view name, std::string_view expression) const {
    return make_object(
        {{"name", make_string(name, arena_)}, {"expression", make_string(expression, arena_)}},
        arena_);
  }

  void set(std::string_view key, Value value) {
    if (value.size() > 0) spec_.add(key, value);
  }
  void bind(std::string_view key, Value value) {
    if (value.size() > 0) binding_.add(key, value);
  }
  void add_condition(std::string_view name, std::string_view expression) {
    const bool taken = std::ranges::any_of(
        conditions_.view(), [&](Value other) { return other["name"].as_string() == name; });
    conditions_.push(named(
        taken ? fmt::format("condition-{}", conditions_.size()) : std::string(name), expression));
  }
  void add_conditions(Value list) {
    for (const Value each : list.items())
      add_condition(each["name"].as_string(), each["expression"].as_string());
  }

  NativeForm build() {
    set("matchConditions", conditions_.build());
    return {spec_.build(), binding_.build()};
  }

 private:
  Arena& arena_;
  ObjectBuilder spec_;
  ObjectBuilder binding_;
  ArrayBuilder conditions_;
};

// Resource rules, of which those that differ only in their resources are one.
class ResourceRules {
 public:
  void add(const std::string& group, const std::string& version, std::string resource,
           const Node& filter, std::vector<std::string> names) {
    Key key{group, version, filter["operations"].texts(), std::move(names)};
    if (key.operations.empty()) key.operations = {"CREATE", "UPDATE", "CONNECT", "DELETE"};
    auto found =
        std::ranges::find(rules_, key, [](const auto& rule) -> const Key& { return rule.first; });
    if (found == rules_.end())
      found = rules_.emplace(found, std::move(key), std::set<std::string>());
    found->second.insert(std::move(resource));
  }

  Value build(const Form& form, Arena& arena) const {
    ArrayBuilder rules(arena);
    for (const auto& [key, resources] : rules_) {
      const Value rule = make_object({{"apiGroups", form.list_of(std::array{key.group})},
                                      {"apiVersions", form.list_of(std::array{key.version})},
                                      {"operations", form.list_of(key.operations)},
                                      {"resources", form.list_of(resources)}},
                                     arena);
      rules.push(key.names.empty() ? rule
                                   : with(rule, "resourceNames", form.list_of(key.names), arena));
    }
    return rules.build();
  }

 private:
  struct Key {
    std::string group;
    std::string version;
    std::vector<std::string> operations;
    std::vector<std::string> names;
    bool operator==(const Key&) const = default;
  };
  std::vector<std::pair<Key, std::set<std::string>>> rules_;
};

bool has(const Node& owner, std::initializer_list<const char*> keys) {
  return std::ranges::any_of(keys, [&](const char* key) { return owner.value()[key].size() > 0; });
}

std::vector<std::string> names_in(const Node& resources) {
  return resources["name"].text().empty() ? resources["names"].texts()
                                          : std::vector{resources["name"].text()};
}

Result<std::vector<Node>> plain_filters(const Node& block) {
  if (block["all"].value().size() > 1) return fail("`all` has more than one entry");
  std::vector<Node> found;
  for (const Node& filter : match::filters_of(block)) {
    const Node resources = filter["resources"];
    if (has(filter, {"subjects", "roles", "clusterRoles"}))
      return fail("it picks requests by their user");
    if (has(resources, {"annotations"})) return fail("it picks resources by annotation");
    for (const char* key : {"name", "names", "namespaces", "selector", "namespaceSelector"}) {
      if (kube::has_wildcard(to_json(resources.value()[key])))
        return fail(fmt::format("`{}` has a wildcard", key));
    }
    if (has(resources, {"kinds", "namespaces", "name", "names", "operations", "selector",
                        "namespaceSelector"}))
      found.push_back(resources);
  }
  return found;
}

Result<void> add_kinds(ResourceRules& rules, const Node& resources, const Lookup& lookup) {
  for (const std::string& kind : resources["kinds"].texts()) {
    if (kind == "*") {
      rules.add("*", "*", "*", resources, names_in(resources));
      continue;
    }
    const auto served = lookup.resources(kube::KindSelector::parse(kind));
    if (served.empty()) return fail("the cluster does not serve " + kind);
    std::set<std::string> seen;
    for (const kube::ApiResource& each : served) {
      const std::string resource =
          each.subresource.empty() ? each.plural : each.plural + "/" + each.subresource;
      if (!seen.insert(each.group + "/" + resource).second) continue;
      rules.add(each.group, each.version, resource, resources, names_in(resources));
      if (each.group.empty() && resource == "pods")
        rules.add("", "v1", "pods/ephemeralcontainers", resources, names_in(resources));
    }
  }
  return {};
}

Result<void> exclude(const Node& block, ResourceRules& rules, Form& form, const Lookup& lookup) {
  USHER_TRY(const auto filters, plain_filters(block));
  for (const Node& resources : filters) {
    if (has(resources, {"selector", "namespaceSelector"}))
      return fail("it leaves resources out by label");
    if (has(resources, {"kinds"}) == has(resources, {"namespaces"}) ||
        (!has(resources, {"kinds"}) && has(resources, {"name", "names"})))
      return fail("what it leaves out is neither some kinds everywhere nor whole namespaces");
    USHER_CHECK(add_kinds(rules, resources, lookup));
    if (has(resources, {"kinds"})) continue;
    // A rule can leave out only the Namespaces themselves, and a condition what is in them.
    rules.add("", "v1", "namespaces", resources, resources["namespaces"].texts());
    std::string test = "has(request.namespace) && request.namespace in " +
                       list_literal(resources.value()["namespaces"]);
    if (has(resources, {"operations"}))
      test += " && request.operation in " + list_literal(resources.value()["operations"]);
    form.add_condition("excluded-namespaces", "!(" + test + ")");
  }
  return {};
}

Value namespace_selector(const Node& resources, Arena& arena) {
  const Value selector = resources.value()["namespaceSelector"];
  if (!has(resources, {"namespaces"})) return selector;
  ArrayBuilder terms(arena);
  terms.append(selector["matchExpressions"].items());
  terms.push(make_object({{"key", Value::string("kubernetes.io/metadata.name")},
                          {"operator", Value::string("In")},
                          {"values", resources.value()["namespaces"]}},
                         arena));
  return with(selector, "matchExpressions", terms.build(), arena);
}

Result<NativeForm> of_classic(const Policy& policy,
                              std::span<const PolicyException* const> exceptions,
                              const Lookup& lookup, Arena& arena) {
  const Node spec = policy.source["spec"];
  const Node rule = policy.rules.front().source;
  const Node validate = rule["validate"];
  if (spec["rules"].value().size() > 1) return fail("it has more than one rule");
  if (has(rule, {"preconditions"})) return fail("it has preconditions that are not CEL");
  if (has(spec, {"validationFailureActionOverrides"}) || has(validate, {"failureActionOverrides"}))
    return fail("its failure action differs between namespaces");

  Form form(policy, arena);
  form.add_conditions(policy.match_conditions);
  form.add_conditions(rule.value()["celPreconditions"]);
  ResourceRules matched;
  ResourceRules excluded;
  USHER_TRY(const auto filters, plain_filters(rule["match"]));
  for (const Node& resources : filters) {
    if (filters.size() > 1 && has(resources, {"selector", "namespaceSelector", "namespaces"}))
      return fail("one of several entries of `any` has selectors or namespaces of its own");
    USHER_CHECK(add_kinds(matched, resources, lookup));
  }
  USHER_CHECK(exclude(rule["exclude"], excluded, form, lookup));
  for (const PolicyException* exception : exceptions) {
    const Node excepted = exception->source["spec"];
    if (has(excepted, {"conditions"}))
      return fail(fmt::format("the exception {} has conditions", exception->key()));
    if (const auto done = exclude(excepted["match"], excluded, form, lookup); !done)
      return fail(fmt::format("in the exception {}, {}", exception->key(), done.error().message));
  }
  ObjectBuilder constraints(arena);
  for (const Member part : {Member{"resourceRules", matched.build(form, arena)},
                            Member{"excludeResourceRules", excluded.build(form, arena)},
                            Member{"namespaceSelector", namespace_selector(filters.front(), arena)},
                            Member{"objectSelector", filters.front().value()["selector"]}}) {
    if (part.value.size() > 0) constraints.push(part);
  }
  form.set("matchConstraints", constraints.build());

  const Value cel = validate.value()["cel"];
  ArrayBuilder validations(arena);
  for (const Value each : cel["expressions"].items()) {
    const std::string common = replace_all(trim(validate["message"].text()), "\n", " ");
    validations.push(each["message"].size() > 0 || common.empty()
                         ? each
                         : with(each, "message", make_string(common, arena), arena));
  }
  form.set("validations", validations.build());
  for (const char* key : {"variables", "auditAnnotations", "paramKind"}) form.set(key, cel[key]);
  if (const Value ref = cel["paramRef"]; ref.is_object())
    form.bind("paramRef",
              overlay(make_object({{"parameterNotFoundAction", Value::string("Deny")}}, arena), ref,
                      arena));
  const Node action =
      validate["failureAction"] ? validate["failureAction"] : spec["validationFailureAction"];
  form.bind("validationActions", to_lower(action.text()) == "enforce"
                                     ? form.list_of(std::array{"Deny"})
                                     : form.list_of(std::array{"Audit", "Warn"}));
  return form.build();
}

// What an exception's conditions say together; empty when it has none.
std::string test_of(Value exception) {
  std::vector<std::string> parts;
  for (const Value each : exception["matchConditions"].items())
    parts.emplace_back(trim(each["expression"].as_string()));
  return parts.size() > 1 ? "(" + join(parts, "\n) && (") + "\n)" : join(parts, "");
}

Result<NativeForm> of_validating(const Policy& policy,
                                 std::span<const PolicyException* const> exceptions, Arena& arena) {
  if (policy.rules.size() > 1)
    return fail(
        "it is carried over to Pod controllers; set autogen.podControllers.controllers to []");
  // An API server has no `exceptions`, so what they allow becomes two variables.
  const std::string text = to_json(policy.source.value()["spec"]);
  USHER_TRY(const Value spec,
            parse_json(replace_all(text, "exceptions.allowed", "variables.allowed"), arena));
  Form form(policy, arena);
  form.add_conditions(spec["matchConditions"]);
  std::vector<std::string> images;
  std::vector<std::string> values;
  for (const PolicyException* exception : exceptions) {
    if ((libraries_of(exception->program->cel->expressions) & ~kNativeLibraries) != 0)
      return fail(
          fmt::format("the exception {} calls a function that Kubernetes lacks", exception->key()));
    const Value own = exception->source.value()["spec"];
    const std::string test = test_of(own);
    for (const auto& [key, lists] :
         {std::pair("images", &images), std::pair("allowedValues", &values)}) {
      if (own[key].size() == 0) continue;
      lists->push_back(test.empty()
                           ? list_literal(own[key])
                           : fmt::format("(({}\n) ? {} : [])", test, list_literal(own[key])));
    }
    if (own["images"].size() > 0 || own["allowedValues"].size() > 0) continue;
    form.add_condition(
        test.empty() ? exception->name : own["matchConditions"].items()[0]["name"].as_string(),
        test.empty() ? "false" : "!(" + test + ")");
  }
  ArrayBuilder variables(arena);
  const bool needed_early =
      contains(to_json(policy.source.value()["spec"]["variables"]), "exceptions.allowed");
  if (!needed_early) variables.append(spec["variables"].items());
  for (const auto& [name, lists] :
       {std::pair("allowedImages", &images), std::pair("allowedValues", &values)}) {
    if (contains(text, fmt::format("exceptions.{}", name)))
      variables.push(form.named(name, lists->empty() ? "[]" : join(*lists, " + ")));
  }
  if (needed_early) variables.append(spec["variables"].items());
  form.set("variables", variables.build());
  for (const char* key : {"matchConstraints", "validations", "auditAnnotations"})
    form.set(key, spec[key]);
  form.bind("validationActions", spec["validationActions"].size() > 0
                                     ? spec["validationActions"]
                                     : form.list_of(std::array{"Deny"}));
  return form.build();
}

}  // namespace

bool asks_for_native_form(const Policy& policy) {
  const Value spec = policy.source.value()["spec"];
  return spec["autogen"]["validatingAdmissionPolicy"]["enabled"].as_bool() ||
         std::ranges::any_of(spec["rules"].items(), [](Value rule) {
           return rule["validate"]["cel"]["generate"].as_bool();
         });
}

Result<NativeForm> native_form(const Policy& policy,
                               std::span<const PolicyException* const> exceptions,
                               const Lookup& lookup, Arena& arena) {
  if (policy.fault) return fail("it does not compile");
  if (!policy.ns.empty()) return fail("it is namespaced");
  if (!policy.admission) return fail("it does not run at admission");
  if ((libraries_of(policy.rules.front()) & ~kNativeLibraries) != 0)
    return fail("it calls a function that Kubernetes lacks");
  return policy.kind == PolicyKind::kClassic ? of_classic(policy, exceptions, lookup, arena)
                                             : of_validating(policy, exceptions, arena);
}

}  // namespace usher
