#pragma once
#include <string>
#include <vector>

#include "cluster/client/access.h"
#include "cluster/client/discovery.h"
#include "engine/policy/policy.h"

// What generate and mutate-existing rules write, as far as their text says.
namespace usher::cluster {

struct TargetNeeds {
  std::vector<Access> accesses;
  std::vector<Diagnostic> warnings;
};

// The rights that the rules of `policy` need. It fails for a target whose namespace does not suit
// its kind's scope. A kind that is not served gets a warning, and one with a variable is passed
// over.
[[nodiscard]] Result<TargetNeeds> needs_of(const Policy& policy, const Catalog& catalog);

// Compares the specs of an update. It fails when a synchronised generate rule would lose track of
// what it made, and otherwise gives warnings.
[[nodiscard]] Result<std::vector<Diagnostic>> check_generate_update(const Node& spec,
                                                                    Value old_spec);

}  // namespace usher::cluster
