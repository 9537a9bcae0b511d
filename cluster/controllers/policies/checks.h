#pragma once
#include <string>
#include <vector>

#include "cluster/client/cluster.h"
#include "cluster/client/waiting.h"
#include "cluster/controllers/config/install.h"
#include "cluster/controllers/config/settings.h"
#include "engine/kube/request.h"
#include "engine/policy/policy.h"

// Whether a policy or an exception may be stored. Each check gives warnings, or why it refuses.
namespace usher::cluster {

using Checked = Result<std::vector<Diagnostic>>;

// What can be said of a compiled policy without I/O: kinds that it may not match, and parts that
// can never run. The warnings include the policy's own.
[[nodiscard]] Checked check_kinds(const Policy& policy, const Catalog& catalog,
                                  const Install& install, const Settings& settings);

// The same for a write of a policy, after compiling it, and then: that the API server takes its
// match conditions, that usher has the rights that its rules need, and for a namespaced Policy that
// its author has them too. Blocks, at most until `deadline`.
[[nodiscard]] Checked check_policy(Cluster& cluster, const Install& install,
                                   const Settings& settings, const kube::Request& request,
                                   Clock::time_point deadline);

[[nodiscard]] Checked check_exception(const std::vector<std::string>& exception_namespaces,
                                      const kube::Request& request);

// Whether an update leaves alone all that is compiled. Such a write is always allowed, so that a
// finalizer can be removed from an object that would now be refused.
bool changes_nothing_compiled(const kube::Request& request);

}  // namespace usher::cluster
