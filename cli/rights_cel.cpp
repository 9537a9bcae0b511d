// The part of Rights for what is written in CEL.
#include <algorithm>

#include <re2/re2.h>

#include "cli/rights.h"
#include "cluster/controllers/policies/cel_checks.h"
#include "engine/policy/cel_policy.h"

namespace usher::cli {

using cluster::Resource;

void Rights::add_expressions(const Rule& rule) {
  static const RE2 call(
      R"re(resource\.(Get|List|Post)\s*\(\s*(?:['"]([\w./-]+)['"]\s*,\s*['"]([\w-]+)['"])?)re");
  for (const cel::Expression& expression : expressions_of(rule)) {
    re2::StringPiece rest(expression.source().text);
    std::string function;
    std::string api_version;
    std::string plural;
    while (RE2::FindAndConsume(&rest, call, &function, &api_version, &plural)) {
      if (plural.empty()) {
        gaps.push_back(
            {expression.source().where, "a variable picks the resource that this call reads"});
        continue;
      }
      const Resource resource{
          .group = std::string(kube::GroupVersionKind::of(api_version, "").group),
          .plural = plural};
      need({function == "Get" ? "get" : function == "List" ? "list" : "create"}, {resource});
      if (rule.synchronize && function != "Post") need({"list", "watch"}, {resource});
    }
  }
  if (const Node cel = rule.source["validate"]["cel"]; cel["paramKind"])
    need({cel["paramRef"]["name"] ? "get" : "list"}, resolve_written(cel["paramKind"], true),
         cel["paramRef"]["name"].text());
}

void Rights::add_cel_policy(const Policy& policy) {
  const auto named = [&](const std::vector<match::Interest>& interests) {
    std::vector<Resource> resources;
    for (const match::Interest& interest : interests) {
      if (interest.plural.empty() || interest.kind.group == "*") {
        gaps.push_back(
            {policy.source["spec"]["matchConstraints"].where(), "* may be any of many resources"});
      } else {
        resources.push_back({.group = interest.kind.group, .plural = interest.plural});
      }
    }
    return resources;
  };
  for (const Rule& rule : policy.rules) {
    add_expressions(rule);
    if (rule.type == RuleType::kDelete) {
      need({"list", "delete"}, named(rule.interests));
    } else if (with_scans_ ||
               (rule.type != RuleType::kValidate && rule.type != RuleType::kMutate)) {
      // The policy's status asks for all three.
      need({"get", "list", "watch"}, named(rule.interests));
    }
    if (rule.type == RuleType::kMutateExisting)
      need({"get", "list", "update"}, named(target_interests(rule)));
  }
  if (const Node params = policy.source["spec"]["paramKind"]; params && with_scans_)
    need({"get", "list"}, resolve_written(params, true));
  add_cel_writes(policy);
}

void Rights::add_cel_writes(const Policy& policy) {
  std::vector<cluster::Access> writes = writes_of_cel_policy(policy, cluster::Catalog(entries_));
  const auto makes = [](std::initializer_list<std::string_view> kinds) {
    return [kinds = std::vector(kinds)](const cluster::Access& access) {
      return std::ranges::count(kinds, access.resource.kind) > 0;
    };
  };
  if (policy.kind == PolicyKind::kGenerating &&
      std::ranges::any_of(writes, makes({"RoleBinding", "ClusterRoleBinding"}))) {
    // A binding spells out the kinds of its role and its subjects.
    std::erase_if(writes, makes({"Role", "ClusterRole", "ServiceAccount"}));
    gaps.push_back({policy.source["spec"]["generate"].where(),
                    "add `bind` on the role that this binds, and the rights for any role or "
                    "ServiceAccount that it also makes"});
  }
  for (const cluster::Access& access : writes) {
    role.add(access);
    need({"get"}, {access.resource});
    if (policy.rules.front().synchronize) need({"list", "watch"}, {access.resource});
  }
  if (policy.kind == PolicyKind::kGenerating) {
    (writes.empty() ? gaps : guesses)
        .push_back(
            {policy.source["spec"]["generate"].where(),
             "it is taken to generate the known kinds that it spells out; add --crds for others"});
  }
}

}  // namespace usher::cli
