#pragma once
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cluster/client/cluster.h"
#include "cluster/controllers/registration/plan.h"

namespace usher::cluster {

// Why the API server refuses these match conditions; nothing when it takes them.
[[nodiscard]] ApiResult<std::optional<std::string>> refusal_of_conditions(const Api& api,
                                                                          Value conditions);

// Watches the three webhook configurations, on every replica, and writes them for the leader.
class Registrar {
 public:
  struct Outcome {
    bool wrote = false;
    // By policy key: why its match conditions were left out.
    std::map<std::string, std::string> refused_conditions;
  };

  Registrar(Cluster& cluster, RegistrationOptions options);

  // Any thread may call these four.
  bool synced() const;
  // Of the policies that are registered; empty while the configurations disagree.
  std::string registered_revision() const;
  // Whether every registered webhook trusts this CA.
  bool trusts(const std::string& ca) const;
  std::vector<Subscription> subscribe(const std::function<void()>& on_change);

  // Writes whatever differs from the plan for `input`. For one thread at a time.
  [[nodiscard]] Result<Outcome> reconcile(const Api& api, RegistrationInput input);

 private:
  Document cached(std::size_t index) const;
  ApiResult<bool> write_all(const Api& api, const RegistrationInput& input) const;
  ApiResult<bool> write(const Api& api, std::size_t index, Value planned) const;
  Value with_owner(const Api& api, Value configuration, Arena& arena) const;

  const RegistrationOptions options_;
  const std::vector<std::string> names_;
  std::vector<std::shared_ptr<Cache>> caches_;
  // By the conditions' JSON, for those that were refused.
  std::map<std::string, std::string> refusals_;
};

}  // namespace usher::cluster
