#pragma once
#include "engine/value/shape.h"

namespace usher {

// schemas/shapes/policy.yaml: a shape for each kyverno.io kind, under the kind's name.
const Shapes& policy_shapes();

// Whether `document` is of this kind in the kyverno.io group.
bool is_kyverno_kind(Value document, std::string_view kind);

}  // namespace usher
