#pragma once
#include <span>
#include <string>
#include <vector>

#include "engine/value/diagnostic.h"
#include "engine/value/node.h"
#include "engine/value/yaml.h"

namespace usher::cli {

// The Kubernetes objects in files, directories and "-", in order, with Lists opened. Each has an
// apiVersion and a kind. Any other document is an error in a file that was named; in a file found
// under a directory, such as a chart's values.yaml, it is passed over with a warning.
[[nodiscard]] Result<std::vector<Node>> load_manifests(std::span<const std::string> paths,
                                                       YamlOptions options = {});

}  // namespace usher::cli
