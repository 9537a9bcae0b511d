#include "engine/policy/exception.h"

#include <algorithm>

#include <fmt/core.h>

#include "engine/kube/wildcard.h"
#include "engine/policy/cel_program.h"
#include "engine/policy/program.h"
#include "engine/policy/shapes.h"
#include "engine/value/text.h"

namespace usher {
namespace {

Result<std::shared_ptr<PolicyException::Program>> compile_classic(const Node& document) {
  USHER_CHECK(policy_shapes().check(document, "PolicyException"));
  const Node spec = document["spec"];
  context::Compiler compiler;
  auto program = std::make_shared<PolicyException::Program>();
  USHER_TRY(program->matcher, match::Matcher::compile(spec, compiler));
  USHER_TRY(program->conditions, context::Conditions::compile(spec["conditions"], compiler));
  USHER_TRY(program->pod_security, validate::PodSecurityExclusions::compile(spec["podSecurity"]));
  program->reads_roles = compiler.reads_roles;
  if (spec["background"].value().as_bool(true) && program->matcher.names_users()) {
    return fail(spec["match"].key_where(),
                "invalid variable used: subjects, roles or clusterRoles; a background pass has no "
                "user, so set spec.background to false");
  }
  return program;
}

Result<std::shared_ptr<PolicyException::Program>> compile_cel(const Node& document) {
  auto program = std::make_shared<PolicyException::Program>();
  USHER_TRY(program->cel, compile_cel_exception(document));
  return program;
}

}  // namespace

bool PolicyException::is_exception(Value document) {
  return is_kyverno_kind(document, "PolicyException") || is_cel_exception(document);
}

Result<std::shared_ptr<const PolicyException>> PolicyException::compile(const Node& document) {
  USHER_TRY(auto program,
            is_cel_exception(document.value()) ? compile_cel(document) : compile_classic(document));
  return std::make_shared<const PolicyException>(
      PolicyException{.source = document,
                      .name = document["metadata"]["name"].text(),
                      .ns = document["metadata"]["namespace"].text(),
                      .program = std::move(program)});
}

bool PolicyException::names(std::string_view policy_key, std::string_view rule) const {
  if (program->cel) return cel_exception_names(source.value(), policy_key);
  if (contains(policy_key, ":")) return false;
  return std::ranges::any_of(source.value()["spec"]["exceptions"].items(), [&](Value entry) {
    return entry["policyName"].as_string() == policy_key &&
           std::ranges::any_of(entry["ruleNames"].items(), [&](Value pattern) {
             return kube::wildcard_match(pattern.as_string(), rule);
           });
  });
}

}  // namespace usher
