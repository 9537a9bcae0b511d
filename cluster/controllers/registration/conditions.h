#pragma once
#include <set>
#include <string>

#include "cluster/controllers/registration/reach.h"

// CEL for a webhook's matchConditions, which say what its rules cannot: "all but these".
namespace usher::cluster::conditions {

// Whether the request is for a resource in `list`.
std::string is_in(const ResourceList& list);
// Whether one of `reach` includes the request, whatever its version.
std::string is_in(const std::set<Reach>& reach);
std::string namespace_is_in(const std::set<std::string>& namespaces);

}  // namespace usher::cluster::conditions
