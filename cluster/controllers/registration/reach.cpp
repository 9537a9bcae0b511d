#include "cluster/controllers/registration/reach.h"

#include <algorithm>

#include "engine/kube/plural.h"
#include "engine/kube/wildcard.h"
#include "engine/policy/cel_policy.h"
#include "engine/value/text.h"

namespace usher::cluster {
namespace {

using kube::Operation;

// A registration knows no wildcard but a whole "*".
std::string whole_or_any(const std::string& part) { return kube::has_wildcard(part) ? "*" : part; }

std::vector<Operation> operations_of(const Rule& rule, const match::Interest& interest) {
  std::vector<Operation> operations = interest.operations;
  if (operations.empty()) {
    operations = {Operation::kCreate, Operation::kUpdate};
    if (rule.type == RuleType::kValidate || rule.synchronize) {
      operations.push_back(Operation::kDelete);
    }
    if (rule.type == RuleType::kValidate) operations.push_back(Operation::kConnect);
  }
  return operations;
}

std::vector<Reach> targets_of(const match::Interest& interest, bool namespaced_only,
                              const Catalog& catalog) {
  const kube::KindSelector& selector = interest.kind;
  const bool named = !interest.plural.empty() || !kube::has_wildcard(selector.kind);
  std::vector<Reach> targets;
  const auto add = [&](std::string group, std::string version, std::string plural,
                       std::string subresource) {
    targets.push_back({.group = std::move(group),
                       .version = std::move(version),
                       .plural = std::move(plural),
                       .subresource = std::move(subresource),
                       .namespaced_only = namespaced_only,
                       .named = named});
  };
  const auto add_unresolved = [&](std::string plural) {
    add(whole_or_any(selector.group), whole_or_any(selector.version), std::move(plural),
        whole_or_any(selector.subresource));
  };

  if (!interest.plural.empty()) {
    add_unresolved(interest.plural);
  } else if (selector.kind == "*") {
    add_unresolved("*");
  } else {
    const std::vector<Resource> served = resources_of(selector, catalog);
    for (const Resource& each : served) {
      if (each.namespaced || !namespaced_only) {
        add(each.group, each.version, each.plural, each.subresource);
      }
    }
    if (served.empty() && named && !selector.kind.empty()) {
      add_unresolved(kube::likely_plural(selector.kind));
    }
  }
  return targets;
}

}  // namespace

bool Reach::overlaps(const ResourceList::Item& item) const {
  return (group == "*" || group == item.group) && (plural == "*" || plural == item.plural) &&
         (item.subresource.empty() || subresource == "*" || subresource == item.subresource);
}

std::vector<Resource> resources_of(const kube::KindSelector& selector, const Catalog& catalog) {
  std::vector<Resource> served = catalog.matching(selector);
  if (!served.empty() || !selector.subresource.empty()) return served;
  for (const Catalog::Entry& entry : catalog.entries()) {
    const Resource& each = entry.resource;
    const auto payload = kube::GroupVersionKind::of(each.payload_api_version, each.payload_kind);
    if (!each.subresource.empty() && selector.matches(payload, "")) served.push_back(each);
  }
  return served;
}

std::set<Reach> reach_of(const Policy& policy, bool mutating, const Catalog& catalog,
                         const Settings& settings) {
  std::set<Reach> reach;
  if (!policy.admission) return reach;
  for (const Rule& rule : policy.rules) {
    if ((rule.type == RuleType::kMutate) != mutating || is_backfill_only(policy, rule)) continue;
    for (const match::Interest& interest : rule.interests) {
      for (Reach target : targets_of(interest, !policy.ns.empty(), catalog)) {
        if (settings.exclude_resources.contains(target.group, target.plural, target.subresource)) {
          continue;
        }
        for (const Operation operation : operations_of(rule, interest)) {
          target.operation = operation;
          reach.insert(target);
        }
      }
    }
  }
  return reach;
}

}  // namespace usher::cluster
