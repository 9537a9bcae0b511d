#pragma once
#include "engine/lint/kinds.h"
#include "engine/lint/report.h"

// Checks on the parts of a rule that have the shape of the object: `type` is the object's.
namespace usher::lint {

// `for_every_kind` says that nothing picks among the rule's kinds, so that each must have a field.
void check_pattern(const Node& pattern, const Type& type, bool for_every_kind, Report& report);
void check_merge_patch(const Node& patch, const Type& type, bool for_every_kind, const Kinds& kinds,
                       Report& report);
// Content that is written as it stands, without anchors. A string with `placeholder` in it may turn
// out to be anything.
void check_data(const Node& data, const Type& type, Report& report,
                std::string_view placeholder = "{{");

}  // namespace usher::lint
