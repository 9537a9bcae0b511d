#pragma once
#include <mutex>
#include <span>
#include <string>

#include "cluster/controllers/generator/shared.h"

namespace usher::cluster::generator {

// The generator's part in admission: it decides which rules need a record, and writes it. It runs
// no rule. Any thread may use it.
class Intake {
 public:
  explicit Intake(Shared& shared) : shared_(shared) {}

  // As Generator::admit.
  [[nodiscard]] Result<void> admit(const std::shared_ptr<const PolicySet>& set,
                                   std::span<const Policy* const> policies,
                                   const kube::Request& request, Clock::time_point deadline);

 private:
  bool is_ours(const kube::Request& request);
  bool leader_sees_it(const RulePlan& rule, const kube::Request& request) const;

  Shared& shared_;
  std::mutex mutex_;
  std::string username_;  // ours, once known
};

}  // namespace usher::cluster::generator
