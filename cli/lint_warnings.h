#pragma once
#include <vector>

#include "cluster/client/api.h"
#include "cluster/client/discovery.h"
#include "cluster/client/waiting.h"
#include "engine/lint/kinds.h"
#include "engine/value/node.h"

namespace usher::cli {

// Tells `kinds` what the cluster serves, and lets it read CRDs. One that cannot be read leaves its
// kind's fields unchecked.
void add_served_kinds(const cluster::Api& api, const cluster::Catalog& catalog, lint::Kinds& kinds,
                      cluster::Clock::time_point deadline = cluster::Clock::time_point::max());

// `warnings`, and after them what `usher lint` finds in a document that is being stored, as far as
// an API server passes them on whole. Blocks, for less than until `deadline`.
std::vector<Diagnostic> with_lint_findings(std::vector<Diagnostic> warnings, const Node& document,
                                           const cluster::Api& api, const cluster::Catalog& catalog,
                                           cluster::Clock::time_point deadline);

}  // namespace usher::cli
