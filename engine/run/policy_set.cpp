#include "engine/run/policy_set.h"

#include <algorithm>

#include "engine/kube/wildcard.h"

namespace usher {
namespace {

template <class T>
void add_once(std::vector<const T*>& list, const T* item) {
  if (list.empty() || list.back() != item) list.push_back(item);
}

}  // namespace

PolicySet::PolicySet(std::vector<std::shared_ptr<const Policy>> policies,
                     std::vector<std::shared_ptr<const PolicyException>> exceptions)
    : policies_(std::move(policies)), exceptions_(std::move(exceptions)) {
  struct Named {
    const PolicyException* exception;
    const PolicyException::Target* target;
  };
  std::map<std::pair<const Format*, std::string_view>, std::vector<Named>> named;
  for (const auto& exception : exceptions_) {
    for (const PolicyException::Target& target : exception->targets)
      named[{exception->kind->format, target.policy}].push_back({exception.get(), &target});
  }
  for (const auto& policy : policies_) {
    by_key_.emplace(policy->key(), policy.get());
    const std::vector<Named>& naming = named[{policy->kind->format, policy->excepted_as}];
    for (const Rule& rule : policy->rules) {
      pins_images_ |= rule.pins_images;
      Index& index = indexes_[rule.type];
      std::vector<const Policy*>& of_any = index.any_kind.policies;
      for (const Interest& interest : rule.interests) {
        if (!of_any.empty() && of_any.back() == policy.get()) break;
        if (const std::string& kind = interest.kind.kind; kube::has_wildcard(kind)) {
          of_any.push_back(policy.get());
          for (auto& [name, list] : index.by_kind) add_once(list.policies, policy.get());
        } else {
          if (!index.by_kind.contains(kind)) index.by_kind.emplace(kind, Candidates{of_any, kind});
          add_once(index.by_kind[kind].policies, policy.get());
        }
      }
      for (const auto& [exception, target] : naming) {
        if (kube::any_wildcard_matches(target->rules, rule.name))
          add_once(excepted_[&rule], exception);
      }
      // A monitored policy rehearses its mutations before it validates.
      if (rule.type != RuleType::kDelete && (rule.type != RuleType::kMutate || policy->monitors))
        note_managed_fields(rule);
    }
  }
}

void PolicySet::note_managed_fields(const Rule& rule) {
  const auto reads = [](const auto* reader) { return reader->facts.has(kReadsManagedFields); };
  if (rule.facts.reads_only_those && !reads(&rule) &&
      std::ranges::none_of(exceptions_for(rule), reads))
    return;
  for (const Interest& interest : rule.interests)
    managed_fields_read_of_.insert(kube::has_wildcard(interest.kind.kind) ? "*"
                                                                          : interest.kind.kind);
}

bool PolicySet::ignores_managed_fields(std::string_view kind) const {
  return !managed_fields_read_of_.contains(kind) &&
         !managed_fields_read_of_.contains(std::string_view("*"));
}

const Policy* PolicySet::find(std::string_view key) const {
  const auto found = by_key_.find(key);
  return found == by_key_.end() ? nullptr : found->second;
}

const PolicySet::Candidates& PolicySet::listed(RuleType type, std::string_view kind) const {
  static const Candidates none;
  const auto index = indexes_.find(type);
  if (index == indexes_.end()) return none;
  const auto found = index->second.by_kind.find(kind);
  return found == index->second.by_kind.end() ? index->second.any_kind : found->second;
}

std::span<const Policy* const> PolicySet::candidates(RuleType type, std::string_view kind) const {
  return listed(type, kind).policies;
}

const Screening& PolicySet::screening(RuleType type, std::string_view kind) const {
  const Candidates& list = listed(type, kind);
  std::call_once(list.later->made,
                 [&] { list.later->screening.emplace(*this, list.policies, type, list.kind); });
  return *list.later->screening;
}

Exceptions PolicySet::exceptions_for(const Rule& rule) const {
  const auto found = excepted_.find(&rule);
  if (found == excepted_.end()) return {};
  return found->second;
}

}  // namespace usher
