#pragma once
#include <vector>

#include "cluster/client/api.h"
#include "engine/policy/policy.h"

// Where the API server keeps each kind of policy.
namespace usher::cluster {

Resource policy_resource(PolicyKind kind, bool namespaced);
// Those that the webhook runs, in the order in which it runs them. The classic two come first.
std::vector<Resource> admission_policy_resources();
// Of kyverno.io, and of policies.kyverno.io.
std::vector<Resource> exception_resources();
// ValidatingAdmissionPolicyBindings.
Resource binding_resource();

}  // namespace usher::cluster
