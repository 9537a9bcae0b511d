#pragma once
#include <span>
#include <string>
#include <vector>

#include "cli/files.h"
#include "engine/value/diagnostic.h"
#include "engine/value/node.h"

namespace usher::cli {

// The Kubernetes objects in files, directories and "-", in order, with Lists opened. Each has an
// apiVersion and a kind. Any other document is an error in a file that was named; in a file found
// under a directory, such as a chart's values.yaml, it is passed over with a warning.
[[nodiscard]] Result<std::vector<Node>> load_manifests(std::span<const std::string> paths,
                                                       Depth depth = Depth::kAny);

// Appends the document, or the items of a List.
void open_lists(const Node& document, std::vector<Node>& objects);

}  // namespace usher::cli
