#pragma once
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/model/policy.h"
#include "engine/run/screening.h"

namespace usher {

// The policies and exceptions in force, indexed by kind. Immutable: publish it as a
// shared_ptr<const PolicySet>, and let each request keep one snapshot to its end.
class PolicySet {
 public:
  PolicySet() = default;
  // Policies run in the order given.
  explicit PolicySet(std::vector<std::shared_ptr<const Policy>> policies,
                     std::vector<std::shared_ptr<const PolicyException>> exceptions = {});

  const std::vector<std::shared_ptr<const Policy>>& policies() const { return policies_; }
  const std::vector<std::shared_ptr<const PolicyException>>& exceptions() const {
    return exceptions_;
  }
  // By Policy::key(); nullptr when absent.
  const Policy* find(std::string_view key) const;

  // The policies with a rule of `type` that may match `kind`, in order. Policies for other kinds
  // cost nothing.
  std::span<const Policy* const> candidates(RuleType type, std::string_view kind) const;
  // The same policies, made ready when a request first asks.
  const Screening& screening(RuleType type, std::string_view kind) const;
  Exceptions exceptions_for(const Rule& rule) const;

  // Whether no rule that a validating review of `kind` can meet looks at metadata.managedFields.
  bool ignores_managed_fields(std::string_view kind) const;
  bool pins_images() const { return pins_images_; }

 private:
  void note_managed_fields(const Rule& rule);

  struct Candidates {
    struct Later {
      std::once_flag made;
      std::optional<Screening> screening;
    };
    std::vector<const Policy*> policies;
    std::string kind;  // empty for any
    std::shared_ptr<Later> later = std::make_shared<Later>();
  };
  struct Index {
    std::map<std::string, Candidates, std::less<>> by_kind;
    Candidates any_kind;
  };

  const Candidates& listed(RuleType type, std::string_view kind) const;

  std::vector<std::shared_ptr<const Policy>> policies_;
  std::vector<std::shared_ptr<const PolicyException>> exceptions_;
  std::map<RuleType, Index> indexes_;
  std::map<std::string, const Policy*, std::less<>> by_key_;
  std::unordered_map<const Rule*, std::vector<const PolicyException*>> excepted_;
  std::set<std::string, std::less<>> managed_fields_read_of_;  // kinds, or "*"
  bool pins_images_ = false;
};

}  // namespace usher
