#pragma once
#include <string>

#include "engine/policy/policy.h"
#include "engine/value/arena.h"

namespace usher::cluster {

// The Ready condition. Only "Succeeded" is true.
struct Readiness {
  std::string reason = "Succeeded";
  std::string message = "Ready";
};

// Whether `actual` has all that `wanted` sets. The rest may be the server's defaults.
bool covers(Value actual, Value wanted);

// The merge patch that gives `stored`, from which `policy` was compiled, its status; null when it
// has that status already. `now` is for the condition's lastTransitionTime. `native_obstacle` is
// for a policy that asks for a ValidatingAdmissionPolicy: why it has none, or empty.
Value status_patch(Value stored, const Policy& policy, const Readiness& readiness,
                   const std::optional<std::string>& native_obstacle, std::string_view now,
                   Arena& arena);

}  // namespace usher::cluster
