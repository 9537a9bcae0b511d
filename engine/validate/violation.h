#pragma once
#include <string>

#include "engine/context/outcome.h"
#include "engine/value/diagnostic.h"

namespace usher::validate {

// Why a rule failed, for a person to read.
struct Violation {
  std::string path;      // in the resource, as "/spec/containers/0/image"; empty for a condition
  std::string expected;  // as JSON, or in words
  std::string actual;    // as JSON, or "nothing"; cut when long
  Location where;        // in the policy
};

}  // namespace usher::validate
