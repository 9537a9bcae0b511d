#pragma once
#include <string_view>

#include "engine/context/request_variables.h"
#include "engine/value/node.h"

namespace usher::match {

// Adds to the request's trace that `filter` fitted it, or else which `field` did not: a key of
// `resources`, "resources" for an entry that is empty, or "user".
void trace_filter(const Node& filter, std::string_view field, context::RequestVariables& variables);

}  // namespace usher::match
