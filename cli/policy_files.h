#pragma once
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/policy/exception.h"
#include "engine/policy/policy.h"

namespace usher::cli {

struct PolicyFiles {
  std::vector<std::shared_ptr<const Policy>> policies;
  std::vector<std::shared_ptr<const PolicyException>> exceptions;
};

// Compiles the policies and PolicyExceptions in files, directories and "-", in order. The first
// that does not compile is the error, as is a kind of policy that usher does not run. Other
// manifests, such as the tests beside a policy, are passed over. Printing Policy::warnings is left
// to the caller.
[[nodiscard]] Result<PolicyFiles> load_policies(std::span<const std::string> paths,
                                                CompileOptions options = {});

}  // namespace usher::cli
