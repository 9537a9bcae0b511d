#pragma once
#include <string>

#include "engine/lint/kinds.h"
#include "engine/lint/report.h"

namespace usher::lint {

// Checks a kind as a policy names it, "apps/v1/Deployment" or "Pod/exec", which was written at
// `where`. Without a cluster, one that is like no known kind is taken for a custom one.
void check_kind_name(const std::string& text, const kube::KindSelector& selector, const Span& where,
                     const Kinds& kinds, Report& report);

}  // namespace usher::lint
