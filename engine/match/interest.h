#pragma once
#include <vector>

#include "engine/kube/kinds.h"
#include "engine/kube/request.h"

namespace usher::match {

// Requests that a rule may match: what a webhook must be registered for.
struct Interest {
  kube::KindSelector kind;
  std::vector<kube::Operation> operations;  // empty when the rule names none
};

}  // namespace usher::match
