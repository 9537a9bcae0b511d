#include "engine/policy/exception.h"

#include <algorithm>

#include <fmt/core.h>

#include "engine/kube/wildcard.h"
#include "engine/policy/program.h"
#include "engine/policy/shapes.h"

namespace usher {

bool PolicyException::is_exception(Value document) {
  return is_kyverno_kind(document, "PolicyException");
}

Result<std::shared_ptr<const PolicyException>> PolicyException::compile(const Node& document) {
  USHER_CHECK(policy_shapes().check(document, "PolicyException"));
  const Node spec = document["spec"];
  context::Compiler compiler;
  auto program = std::make_shared<Program>();
  USHER_TRY(program->matcher, match::Matcher::compile(spec, compiler));
  USHER_TRY(program->conditions, context::Conditions::compile(spec["conditions"], compiler));
  USHER_TRY(program->pod_security, validate::PodSecurityExclusions::compile(spec["podSecurity"]));
  program->reads_roles = compiler.reads_roles;
  if (spec["background"].value().as_bool(true) && program->matcher.names_users()) {
    return fail(spec["match"].key_where(),
                "invalid variable used: subjects, roles or clusterRoles; a background pass has no "
                "user, so set spec.background to false");
  }
  return std::make_shared<const PolicyException>(
      PolicyException{.source = document,
                      .name = document["metadata"]["name"].text(),
                      .ns = document["metadata"]["namespace"].text(),
                      .program = std::move(program)});
}

bool PolicyException::names(std::string_view policy_key, std::string_view rule) const {
  return std::ranges::any_of(source.value()["spec"]["exceptions"].items(), [&](Value entry) {
    return entry["policyName"].as_string() == policy_key &&
           std::ranges::any_of(entry["ruleNames"].items(), [&](Value pattern) {
             return kube::wildcard_match(pattern.as_string(), rule);
           });
  });
}

}  // namespace usher
