#pragma once
#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/lint/finding.h"
#include "engine/lint/kinds.h"
#include "engine/lint/source.h"
#include "engine/model/policy.h"
#include "engine/run/loader.h"

// Finds what a policy says and its author cannot have meant. docs/commands/lint.md has the codes.
namespace usher::lint {

// Every finding on a unit, in the file's order, less those that it silences. It need not be valid.
// `warnings` stand in for those of loading it.
std::vector<Finding> check(const Compiled& unit, const std::vector<Diagnostic>& warnings,
                           const Source& source, Kinds& kinds, const std::set<Code>& ignored = {});

// The policies that were given together, which their exceptions may name. Borrows the units.
class Targets {
 public:
  explicit Targets(const Units& units);
  std::vector<Finding> check(const Compiled& exception) const;

 private:
  std::set<std::string> names_;
  std::map<std::string, const Compiled*> by_excepted_name_;
};

}  // namespace usher::lint
