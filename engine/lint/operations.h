#pragma once
#include <string>
#include <vector>

#include "engine/lint/report.h"
#include "engine/lint/type.h"

namespace usher::lint {

// What surrounds a `patchesJson6902`.
struct PatchSetting {
  std::vector<Node> loops;  // the foreach entries that it is in, the outermost first
  std::string guards;       // the text of all that decides whether it is applied
  bool changes_targets = false;
};

// Checks the operations of a JSON Patch on an object of `type`.
void check_operations(const Node& patch, const Type& type, const PatchSetting& setting,
                      Report& report);

}  // namespace usher::lint
