#include "engine/policy/policy_set.h"

#include <algorithm>

#include "engine/kube/wildcard.h"

namespace usher {
namespace {

void add_once(std::vector<const Policy*>& list, const Policy* policy) {
  if (list.empty() || list.back() != policy) list.push_back(policy);
}

}  // namespace

PolicySet::PolicySet(std::vector<std::shared_ptr<const Policy>> policies,
                     std::vector<std::shared_ptr<const PolicyException>> exceptions)
    : policies_(std::move(policies)), exceptions_(std::move(exceptions)) {
  for (const auto& policy : policies_) {
    const std::string key = policy->key();
    by_key_.emplace(key, policy.get());
    for (const Rule& rule : policy->rules) {
      Index& index = indexes_[rule.type];
      for (const match::Interest& interest : rule.interests) {
        if (!index.any_kind.empty() && index.any_kind.back() == policy.get()) break;
        if (kube::has_wildcard(interest.kind.kind)) {
          index.any_kind.push_back(policy.get());
          for (auto& [kind, list] : index.by_kind) add_once(list, policy.get());
        } else {
          add_once(index.by_kind.try_emplace(interest.kind.kind, index.any_kind).first->second,
                   policy.get());
        }
      }
      for (const auto& exception : exceptions_) {
        if (exception->names(key, rule.name)) excepted_[&rule].push_back(exception.get());
      }
    }
  }
}

const Policy* PolicySet::find(std::string_view key) const {
  const auto found = by_key_.find(key);
  return found == by_key_.end() ? nullptr : found->second;
}

std::span<const Policy* const> PolicySet::candidates(RuleType type, std::string_view kind) const {
  const auto index = indexes_.find(type);
  if (index == indexes_.end()) return {};
  const auto listed = index->second.by_kind.find(kind);
  return listed == index->second.by_kind.end() ? index->second.any_kind : listed->second;
}

std::span<const PolicyException* const> PolicySet::exceptions_for(const Rule& rule) const {
  const auto found = excepted_.find(&rule);
  if (found == excepted_.end()) return {};
  return found->second;
}

}  // namespace usher
