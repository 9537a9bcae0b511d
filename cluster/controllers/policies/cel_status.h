#pragma once
#include <map>
#include <optional>
#include <string>

#include "cluster/client/cluster.h"
#include "cluster/client/waiting.h"
#include "cluster/controllers/policies/status.h"

// The status of the kinds of policies.kyverno.io.
namespace usher::cluster {

// Whether usher may read what policies match, and so report on it. It remembers answers for a
// while. For one thread at a time.
class ReadRights {
 public:
  // What is lacking, in Kyverno's words; empty when nothing is.
  [[nodiscard]] Result<std::string> lacking(const Api& api, const Catalog& catalog,
                                            const Policy& policy);
  // For a change of policies, which often comes with a change of roles.
  void forget() { answers_.clear(); }
  // For a role that is still being aggregated.
  void forget_refusals();

 private:
  struct Answer {
    bool allowed = false;
    Clock::time_point asked;
  };
  std::map<std::string, Answer> answers_;
};

struct CelStatus {
  Readiness readiness;
  std::string lacking_rights;
  // Of a policy that asks for a ValidatingAdmissionPolicy: why it has none, or nothing.
  std::optional<std::string> native_obstacle;
};

// As status_patch().
Value cel_status_patch(Value stored, const Policy& policy, const CelStatus& status,
                       std::string_view now, Arena& arena);

}  // namespace usher::cluster
