#pragma once
#include <string>
#include <vector>

#include "engine/kube/kinds.h"
#include "engine/kube/request.h"

namespace usher::match {

// Requests that a rule may match: what a webhook must be registered for.
struct Interest {
  kube::KindSelector kind;
  std::vector<kube::Operation> operations;  // empty when the rule names none
  // Of a rule that names resources and not kinds. `kind.kind` is then "*", unless it is built in.
  std::string plural;

  bool includes(const kube::ApiResource& resource) const {
    return kind.matches(resource.gvk(), resource.subresource) &&
           (plural.empty() || plural == resource.plural);
  }
};

}  // namespace usher::match
