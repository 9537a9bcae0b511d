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

// The merge patch that gives `stored`, from which `policy` was compiled, its status; null when it
// has that status already. `now` is for the condition's lastTransitionTime.
Value status_patch(Value stored, const Policy& policy, const Readiness& readiness,
                   std::string_view now, Arena& arena);

}  // namespace usher::cluster
