#pragma once
#include <set>
#include <vector>

#include "engine/lint/finding.h"
#include "engine/lint/kinds.h"
#include "engine/lint/source.h"
#include "engine/policy/policy.h"

// Finds what a policy says and its author cannot have meant. docs/lint.md describes each code.
namespace usher::lint {

// What loading a document said of it: its warnings, or why it is refused.
using Loaded = Result<std::vector<Diagnostic>>;

// Every finding on a policy, an exception or a cleanup policy, in the file's order, less those that
// it silences. It need not be valid. `policy` is what it compiled to, if it is one and did.
std::vector<Finding> check(const Node& document, const Loaded& loaded, const Policy* policy,
                           const Source& source, Kinds& kinds, const std::set<Code>& ignored = {});

}  // namespace usher::lint
