#pragma once
#include <vector>

#include "cluster/client/access.h"
#include "cluster/client/discovery.h"
#include "engine/policy/policy.h"

namespace usher::cluster {

// What a MutatingPolicy or a GeneratingPolicy may write, as far as its text says. For a namespaced
// one that is all that it can write.
std::vector<Access> writes_of_cel_policy(const Policy& policy, const Catalog& catalog);

// A warning for each resource that a policy of a CEL kind names and the cluster does not serve.
std::vector<Diagnostic> unserved_resources(const Policy& policy, const Catalog& catalog);

}  // namespace usher::cluster
