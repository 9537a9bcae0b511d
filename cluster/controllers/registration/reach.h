#pragma once
#include <compare>
#include <set>
#include <string>
#include <vector>

#include "cluster/client/discovery.h"
#include "cluster/controllers/config/settings.h"
#include "engine/policy/policy.h"

namespace usher::cluster {

// Requests of one kind that a webhook asks for. Each of the four names may be "*".
struct Reach {
  std::string group;
  std::string version;
  std::string plural;
  std::string subresource;
  kube::Operation operation = kube::Operation::kCreate;
  // Whether only a namespaced Policy asks, which needs nothing that is cluster-scoped.
  bool namespaced_only = false;
  // Whether the rule spelled the kind out, without a wildcard.
  bool named = true;

  // Whether it may include a request for this item.
  bool overlaps(const ResourceList::Item& item) const;
  auto operator<=>(const Reach&) const = default;
};

// What must reach the mutating or the validating webhook for `policy` to see all that it can match,
// less the resources that `settings` leave out. A kind that the cluster does not serve yet is
// listed under its likely plural, so that it is covered from its first object.
std::set<Reach> reach_of(const Policy& policy, bool mutating, const Catalog& catalog,
                         const Settings& settings);

// The served resources that `selector` stands for in a rule. A payload's kind, such as Scale,
// stands for the subresources that carry it.
std::vector<Resource> resources_of(const kube::KindSelector& selector, const Catalog& catalog);

}  // namespace usher::cluster
