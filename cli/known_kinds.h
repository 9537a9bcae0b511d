#pragma once
#include <span>
#include <string>
#include <vector>

#include "cli/command.h"
#include "engine/lint/kinds.h"
#include "engine/value/node.h"

// Where `lint` and `rbac` learn of custom kinds.
namespace usher::cli {

struct KindSources {
  std::vector<std::string> definitions;
  bool cluster = false;
  std::string kubeconfig;
  std::string context;

  std::vector<Flag> flags();
};

// Adds the CRDs among `documents`, those under `definitions`, and what any cluster serves.
[[nodiscard]] Result<void> learn_kinds(const KindSources& sources, std::span<const Node> documents,
                                       lint::Kinds& kinds);

}  // namespace usher::cli
