#pragma once
#include <vector>

#include "audit/remote_cluster.h"
#include "cli/frame/command.h"
#include "engine/run/exception_namespaces.h"

namespace usher::cli {

std::vector<Flag> cluster_flags(audit::ClusterOptions& options);

// A pattern that can fit no namespace would leave a tenant to a wider --exception-namespace.
[[nodiscard]] Result<void> check_exception_flags(const ExceptionNamespaces& given);

}  // namespace usher::cli
