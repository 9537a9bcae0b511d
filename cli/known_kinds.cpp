#include "cli/known_kinds.h"

#include "cli/connection.h"
#include "cli/lint_warnings.h"
#include "cli/manifests.h"

namespace usher::cli {
namespace {

// Returns how many there were.
int define_all(std::span<const Node> documents, lint::Kinds& kinds) {
  int count = 0;
  for (const Node& document : documents) {
    if (document["kind"].text() != "CustomResourceDefinition") continue;
    kinds.define(document.document());
    ++count;
  }
  return count;
}

}  // namespace

std::vector<Flag> KindSources::flags() {
  return {{"--crds,--crd", &definitions, "PATH",
           "CustomResourceDefinitions: a file or a directory. Those among the policies count too"},
          {"--cluster", &cluster, "", "Read the kinds and CRDs of the kubeconfig's cluster"},
          {"--kubeconfig", &kubeconfig, "FILE", "The kubeconfig to use; implies --cluster"},
          {"--context", &context, "NAME", "The kubeconfig's context to use; implies --cluster"}};
}

Result<void> learn_kinds(const KindSources& sources, std::span<const Node> documents,
                         lint::Kinds& kinds) {
  for (const std::string& path : sources.definitions) {
    USHER_TRY(const std::vector<Node> manifests, load_manifests({&path, 1}));
    if (define_all(manifests, kinds) == 0)
      return fail({path}, "there is no CustomResourceDefinition here");
  }
  define_all(documents, kinds);
  if (!sources.cluster && sources.kubeconfig.empty() && sources.context.empty()) return {};
  USHER_TRY(const cluster::Api api, connect_to(sources.kubeconfig, sources.context));
  USHER_TRY(const auto catalog, discover(api));
  add_served_kinds(api, *catalog, kinds);
  return {};
}

}  // namespace usher::cli
