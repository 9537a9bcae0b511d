#pragma once
#include <vector>

#include "cli/role.h"
#include "cluster/client/discovery.h"
#include "engine/policy/policy.h"

namespace usher::cli {

// Works out from their text all that usher does in a cluster for some policies.
class Rights {
 public:
  // `with_scans` counts the lists by which stored resources are audited.
  Rights(std::span<const kube::ApiResource> known, bool with_scans);

  [[nodiscard]] Result<void> add_policy(const Policy& policy);
  [[nodiscard]] Result<void> add_cleanup_policy(const Node& document);
  [[nodiscard]] Result<void> add_global_entry(const Node& document);

  Role role;
  std::vector<Diagnostic> guesses;  // what the role takes for granted
  std::vector<Diagnostic> gaps;     // what it leaves out, as the text does not tell

 private:
  // One version of each resource that `text` names. A custom kind that is not known is guessed.
  std::vector<cluster::Resource> resolve(const std::string& text, const Node& where,
                                         bool likely_namespaced = true);
  std::vector<cluster::Resource> resolve_written(const Node& owner, bool likely_namespaced);
  void need(std::initializer_list<const char*> verbs,
            const std::vector<cluster::Resource>& resources, const std::string& name = {});
  void add_rule(const Policy& policy, const Rule& rule);
  void add_generation(const Rule& rule, const Node& recipe);
  void add_lookups(const Node& owner);
  void add_call(const Node& call);
  void add_expressions(const Rule& rule);
  void add_cel_policy(const Policy& policy);
  void add_cel_writes(const Policy& policy);

  std::vector<cluster::Catalog::Entry> entries_;
  bool with_scans_;
};

}  // namespace usher::cli
