#pragma once
#include "engine/lint/kinds.h"
#include "engine/lint/report.h"

// Walks a rule, or the spec of a kind that has a rule's parts, and hands each part to its check
// with the types that are in reach there. The node need not have passed its shape check.
namespace usher::lint {

void check_rule_parts(const Node& rule, Kinds& kinds, Report& report);
// A PolicyException or a cleanup policy: match, exclude, context and conditions.
void check_spec_parts(const Node& spec, Kinds& kinds, Report& report);

// The entries of the `kinds` of a `match` or an `exclude`.
std::vector<Node> kinds_in(const Node& block);
// Those of preconditions, or of the conditions of a `deny`.
std::vector<Node> conditions_in(const Node& conditions);

}  // namespace usher::lint
