#pragma once
#include "engine/lint/expressions.h"
#include "engine/lint/kinds.h"

namespace usher::lint {

// What every rule can read, in a request for an object of this type.
Variables request_variables(const Type& object, Kinds& kinds);

// Checks the expressions of one entry of a `context`, and returns the type of its value.
Type check_context_entry(const Node& entry, const Variables& variables, Kinds& kinds,
                         Report& report);

}  // namespace usher::lint
