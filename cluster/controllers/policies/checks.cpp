#include "cluster/controllers/policies/checks.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "cluster/controllers/policies/cel_checks.h"
#include "cluster/controllers/policies/store.h"
#include "cluster/controllers/policies/targets.h"
#include "cluster/controllers/registration/reach.h"
#include "cluster/controllers/registration/registrar.h"
#include "engine/kube/object.h"
#include "engine/value/text.h"

namespace usher::cluster {
namespace {

using namespace std::chrono_literals;

// A role that was applied along with the policy takes a moment to be aggregated into usher's.
constexpr auto kTimeForNewRights = 1500ms;

// The `resources` of each part of a rule's match.
std::vector<Node> matched_resources(const Rule& rule) {
  const Node match = rule.source["match"];
  std::vector<Node> found;
  if (match["resources"]) found.push_back(match["resources"]);
  for (const char* list : {"any", "all"}) {
    for (const Node& part : match[list].items()) found.push_back(part["resources"]);
  }
  return found;
}

Result<void> check_kind(const Policy& policy, const Rule& rule, const Node& kind,
                        const Catalog& catalog, const Settings& settings,
                        std::vector<Diagnostic>& warnings) {
  const auto selector = kube::KindSelector::parse(kind.text());
  const std::vector<Resource> served = resources_of(selector, catalog);
  const auto all_are = [&served](auto test) {
    return !served.empty() && std::ranges::all_of(served, test);
  };
  const bool is_subresource = !selector.subresource.empty() || all_are([](const Resource& each) {
    return !each.subresource.empty();
  });
  if (is_subresource && policy.background && rule.type == RuleType::kValidate) {
    return fail(kind.where(), fmt::format("background scan enabled with subresource {}: set "
                                          "spec.background to false",
                                          kind.text()));
  }
  if (!policy.ns.empty() && all_are([](const Resource& each) { return !each.namespaced; })) {
    return fail(kind.where(),
                fmt::format("a Policy cannot match {}, which is cluster-scoped", kind.text()));
  }
  if (served.empty()) {
    warnings.push_back({kind.where(), fmt::format("the cluster does not serve {}; the rule will "
                                                  "apply to it once it does",
                                                  kind.text())});
  } else if (all_are([&settings](const Resource& each) {
               return settings.exclude_resources.contains(each.group, each.plural,
                                                          each.subresource);
             })) {
    warnings.push_back({kind.where(), fmt::format("no request for {} reaches usher: its "
                                                  "ConfigMap's excludeResources leaves it out",
                                                  kind.text())});
  } else if (all_are([](const Resource& each) {
               return each.group == "admissionregistration.k8s.io";
             })) {
    warnings.push_back(
        {kind.where(), fmt::format("an API server asks no webhook about {}", kind.text())});
  } else if (all_are([&settings](const Resource& each) {
               return settings.filters(each.gvk(), each.subresource, "*", "*");
             })) {
    warnings.push_back(
        {kind.where(),
         fmt::format("the resourceFilters of usher's ConfigMap hide every {}", kind.text())});
  }
  return {};
}

Result<void> check_rights(const Api& api, const Policy& policy, Value author,
                          const std::vector<Access>& accesses) {
  const Location where = policy.source["spec"]["rules"].where();
  const auto patient_until = Clock::now() + kTimeForNewRights;
  std::set<std::string> asked;
  std::vector<std::string> lacking;
  for (const Access& access : accesses) {
    if (!asked.insert(access.describe()).second) continue;
    if (!policy.ns.empty()) {
      USHER_TRY(const bool author_may, to_result(can_user(api, author, access)));
      if (!author_may) {
        return fail(where, fmt::format("{} may not {}, and so may not have a Policy do it",
                                       author["username"].as_string(), access.describe()));
      }
    }
    if (policy.kind != PolicyKind::kClassic) continue;
    ApiResult<bool> may = can_i(api, access);
    while (may && !*may && Clock::now() < patient_until && sleep_for(api.stop_token(), 100ms)) {
      may = can_i(api, access);
    }
    USHER_TRY(const bool allowed, to_result(std::move(may)));
    if (!allowed) lacking.push_back(access.describe());
  }
  if (lacking.empty()) return {};
  return fail(where,
              fmt::format("usher requires permissions to {}; grant them in a ClusterRole with "
                          "the label rbac.kyverno.io/aggregate-to-background-controller: "
                          "\"true\", or in the one that `usher rbac` prints",
                          join(lacking, ", ")));
}

}  // namespace

Checked check_kinds(const Policy& policy, const Catalog& catalog, const Install& install,
                    const Settings& settings) {
  std::vector<Diagnostic> warnings = policy.warnings;
  const auto check_namespace = [&](const Node& ns) {
    if (ns.text() != install.ns &&
        std::ranges::count(settings.exclude_namespaces, ns.text()) == 0) {
      return;
    }
    warnings.push_back({ns.where(), fmt::format("no request in namespace {} reaches usher, which "
                                                "leaves it out of its registration",
                                                ns.text())});
  };
  if (!policy.ns.empty()) check_namespace(policy.source["metadata"]["namespace"]);
  for (const Rule& rule : policy.rules) {
    if (rule.is_autogen()) continue;
    for (const Node& resources : matched_resources(rule)) {
      for (const Node& kind : resources["kinds"].items()) {
        USHER_CHECK(check_kind(policy, rule, kind, catalog, settings, warnings));
      }
      std::ranges::for_each(resources["namespaces"].items(), check_namespace);
    }
  }
  return warnings;
}

Checked check_policy(Cluster& cluster, const Install& install, const Settings& settings,
                     const kube::Request& request, Clock::time_point deadline) {
  const Node node = stored_node(request.object);
  USHER_TRY(const auto policy, Policy::compile(node, {.api_server_matches_conditions = true}));
  const Api api = cluster.api.unthrottled().with_timeout(
      std::chrono::duration_cast<std::chrono::milliseconds>(deadline - Clock::now()));

  // A CRD may have been applied a moment before. When this fails the last catalog will do.
  std::ignore = cluster.discovery.refresh();
  const std::shared_ptr<const Catalog> catalog = cluster.discovery.catalog();
  USHER_TRY(std::vector<Diagnostic> warnings, check_kinds(*policy, *catalog, install, settings));
  if (policy->kind != PolicyKind::kClassic) {
    std::ranges::move(unserved_resources(*policy, *catalog), std::back_inserter(warnings));
    if (policy->for_json)
      warnings.push_back(
          {node["spec"]["evaluation"].where(), "a policy for JSON has no effect in a cluster"});
    if (!policy->ns.empty())
      USHER_CHECK(
          check_rights(api, *policy, request.user_info, writes_of_cel_policy(*policy, *catalog)));
    return warnings;
  }
  USHER_TRY(const auto on_update, check_generate_update(node["spec"], request.old_object["spec"]));
  USHER_TRY(const TargetNeeds needs, needs_of(*policy, *catalog));
  warnings.insert(warnings.end(), on_update.begin(), on_update.end());
  warnings.insert(warnings.end(), needs.warnings.begin(), needs.warnings.end());

  if (policy->match_conditions.size() > 0) {
    USHER_TRY(const auto refusal, to_result(refusal_of_conditions(api, policy->match_conditions)));
    if (refusal) return fail(node["spec"]["webhookConfiguration"].where(), *refusal);
  }
  USHER_CHECK(check_rights(api, *policy, request.user_info, needs.accesses));
  return warnings;
}

Checked check_exception(const std::vector<std::string>& exception_namespaces,
                        const kube::Request& request) {
  USHER_CHECK(PolicyException::compile(stored_node(request.object)));
  std::vector<Diagnostic> warnings;
  if (!accepts_exceptions(exception_namespaces, request.ns)) {
    warnings.push_back({.message = "this exception has no effect: usher takes them only from " +
                                   join(exception_namespaces, ", ")});
  }
  return warnings;
}

bool changes_nothing_compiled(const kube::Request& request) {
  return request.operation == kube::Operation::kUpdate &&
         request.object["spec"] == request.old_object["spec"] &&
         kube::annotations_of(request.object) == kube::annotations_of(request.old_object);
}

}  // namespace usher::cluster
