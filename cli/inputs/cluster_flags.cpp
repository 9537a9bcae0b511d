#include "cli/inputs/cluster_flags.h"

#include <algorithm>
#include <string>
#include <string_view>

#include <fmt/core.h>

#include "cli/inputs/registry_flags.h"
#include "engine/value/text.h"

namespace usher::cli {
namespace {

Result<void> check_namespaces(std::string_view flag, const std::vector<std::string>& patterns) {
  for (const std::string& pattern : patterns) {
    if (pattern.empty() || std::ssize(pattern) - std::ranges::count(pattern, '*') > 63 ||
        trim(pattern, "-") != pattern ||
        pattern.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-*?") != std::string::npos) {
      return fail(
          fmt::format("{} takes a namespace's name, of up to 63 lower-case letters, digits, inner "
                      "dashes, * and ?, not \"{}\"",
                      flag, pattern));
    }
  }
  return {};
}

}  // namespace

Result<void> check_exception_flags(const ExceptionNamespaces& given) {
  USHER_CHECK(check_namespaces("--exception-namespace", given.central));
  return check_namespaces("--tenant-exception-namespace", given.tenants);
}

std::vector<Flag> cluster_flags(audit::ClusterOptions& options) {
  std::vector<Flag> all{
      {"--kubeconfig", &options.kubeconfig, "FILE",
       "Otherwise $KUBECONFIG, ~/.kube/config, or the Pod's account"},
      {"--context", &options.contexts, "NAME",
       "A context to read, in place of the current one. Repeat it for several"},
      {"--all-contexts", &options.all_contexts, "", "Read every context of the kubeconfig"},
      {"-n,--namespace", &options.namespaces, "NAME",
       "Read only this namespace, and no cluster-scoped object. Repeat it for several"},
      {"--exception-namespace", &options.exception_namespaces.central, "NAME",
       "Honour a cluster's PolicyExceptions from here (wildcards too); otherwise those that its "
       "engine does"},
      {"--tenant-exception-namespace", &options.exception_namespaces.tenants, "NAME",
       "The same, for those that count only for their own namespace's objects"},
      {"--allow-host", &options.allowed_hosts, "HOST[:PORT]", "Let an apiCall reach this service"},
  };
  std::ranges::move(registry_flags(options.registry), std::back_inserter(all));
  return all;
}

}  // namespace usher::cli
