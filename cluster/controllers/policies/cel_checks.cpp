#include "cluster/controllers/policies/cel_checks.h"

#include <algorithm>

#include <fmt/core.h>

#include "engine/policy/cel_policy.h"

namespace usher::cluster {

std::vector<Access> writes_of_cel_policy(const Policy& policy, const Catalog& catalog) {
  std::vector<Access> accesses;
  if (policy.kind == PolicyKind::kClassic) return accesses;
  for (const Rule& rule : policy.rules) {
    const bool generates = rule.type == RuleType::kGenerate;
    if (!generates && rule.type != RuleType::kMutateExisting) continue;
    const auto targets = generates ? std::vector<match::Interest>() : target_interests(rule);
    const bool by_expression = generates || rule.source["targetMatchConstraints"]["expression"];
    for (const Catalog::Entry& entry : catalog.entries()) {
      const Resource& resource = entry.resource;
      const auto includes = [&](const match::Interest& interest) {
        return interest.includes(resource);
      };
      if (!resource.subresource.empty() || (!policy.ns.empty() && !resource.namespaced) ||
          !(by_expression ? spells_out(rule, resource) : std::ranges::any_of(targets, includes))) {
        continue;
      }
      if (generates) accesses.push_back({"create", resource, policy.ns});
      if (!generates || rule.synchronize) accesses.push_back({"update", resource, policy.ns});
      if (rule.synchronize) accesses.push_back({"delete", resource, policy.ns});
    }
  }
  return accesses;
}

std::vector<Diagnostic> unserved_resources(const Policy& policy, const Catalog& catalog) {
  std::vector<Diagnostic> warnings;
  if (policy.rules.empty()) return warnings;
  for (const match::Interest& interest : policy.rules.front().interests) {
    const auto includes = [&](const Resource& resource) { return interest.includes(resource); };
    if (interest.plural.empty() || std::ranges::any_of(catalog.matching(interest.kind), includes))
      continue;
    warnings.push_back(
        {policy.source["spec"]["matchConstraints"].where(),
         fmt::format(
             "the cluster does not serve {} in {}; the policy will apply to them once it does",
             interest.plural,
             kube::GroupVersionKind{interest.kind.group, interest.kind.version}.api_version())});
  }
  return warnings;
}

}  // namespace usher::cluster
