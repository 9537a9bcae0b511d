#pragma once
#include <string>
#include <vector>

#include "engine/value/diagnostic.h"

namespace usher::cluster {

struct Contexts {
  std::vector<std::string> names;  // each once, as the files have them
  std::string current;             // may be empty
};

// Those of the kubeconfig files that load_config would read.
[[nodiscard]] Result<Contexts> load_contexts(const std::string& kubeconfig = {});

}  // namespace usher::cluster
