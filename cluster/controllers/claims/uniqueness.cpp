#include "cluster/controllers/claims/uniqueness.h"

#include <algorithm>
#include <list>

#include "cluster/controllers/claims/claimant.h"
#include "cluster/controllers/claims/collector.h"

namespace usher::cluster {

using claims::WatchedKeys;
using claims::WatchedRules;

class Uniqueness::State final : public KeyHolders {
 public:
  State(Cluster& shared, const Lookup& live, Install install, Clock::duration claim_lifetime)
      : cluster(shared), lookup(live), records(std::move(install)), lifetime(claim_lifetime) {
    catalog_subscription_ = cluster.discovery.subscribe([this] { follow_catalog(); });
  }

  Result<std::vector<KeyConflict>> conflicts(const KeyQuestion& question) override {
    constexpr std::chrono::seconds kTimeToLoad{10};
    const std::shared_ptr<const WatchedRules> current = rules();
    if (!current) return fail("the policies have not loaded");
    USHER_TRY(WatchedKeys* const keys, claims::keys_for(*current, question));
    USHER_CHECK(keys->wait_until_current({}, Clock::now() + kTimeToLoad));
    return keys->conflicts(question);
  }

  std::shared_ptr<const WatchedRules> rules() const {
    const std::scoped_lock lock(rules_mutex_);
    return rules_;
  }

  void set_rules(std::shared_ptr<const WatchedRules> next) {
    {
      const std::scoped_lock lock(rules_mutex_);
      rules_.swap(next);
    }
    // The catalog may have changed while they were being made.
    follow_catalog();
  }

  void tell(Value object) {
    const std::scoped_lock lock(listeners_mutex);
    for (const auto& listener : listeners) listener(object);
  }

  Cluster& cluster;
  const Lookup& lookup;
  const claims::Records records;
  const Clock::duration lifetime;
  std::mutex listeners_mutex;
  std::list<WatchedKeys::Listener> listeners;

 private:
  void follow_catalog() const {
    if (const auto current = rules()) {
      for (const auto& [id, keys] : *current) keys->follow_catalog();
    }
  }

  mutable std::mutex rules_mutex_;
  std::shared_ptr<const WatchedRules> rules_;
  Subscription catalog_subscription_;
};

Uniqueness::Uniqueness(Cluster& cluster, const Lookup& lookup, Install install,
                       Clock::duration claim_lifetime)
    : state_(std::make_unique<State>(cluster, lookup, std::move(install), claim_lifetime)) {}

Uniqueness::~Uniqueness() = default;

Uniqueness::ClaimsFactory Uniqueness::enforce(const PolicySet& set) {
  State& state = *state_;
  const std::shared_ptr<const WatchedRules> before = state.rules();
  auto rules = std::make_shared<WatchedRules>();
  for (const auto& policy : set.policies()) {
    for (const Rule& rule : policy->rules) {
      if (!is_unique(rule)) continue;
      const claims::RuleId id{policy->key(), rule.name};
      std::shared_ptr<WatchedKeys>& keys = (*rules)[id];
      if (before && before->contains(id) && &before->at(id)->rule() == &rule) {
        keys = before->at(id);
        continue;
      }
      keys = std::make_shared<WatchedKeys>(state.cluster, state.lookup, policy, rule,
                                           std::bind_front(&State::tell, &state));
      // Before anybody can ask: an index that watches nothing would find every key free.
      keys->follow_catalog();
    }
  }
  state.set_rules(rules);
  return [&state, rules] { return claims::make_claimant(state.cluster.api, state.records, rules); };
}

bool Uniqueness::settled() const {
  const std::shared_ptr<const WatchedRules> rules = state_->rules();
  return rules &&
         std::ranges::all_of(*rules, [](const auto& entry) { return entry.second->settled(); });
}

void Uniqueness::lead(const std::stop_token& term) {
  claims::collect(
      state_->cluster, state_->records, state_->lifetime, [this] { return state_->rules(); }, term);
}

KeyHolders& Uniqueness::stored_keys() { return *state_; }

Subscription Uniqueness::subscribe(std::function<void(Value)> listener) {
  State& state = *state_;
  const std::scoped_lock lock(state.listeners_mutex);
  const auto added = state.listeners.insert(state.listeners.end(), std::move(listener));
  return Subscription([&state, added] {
    const std::scoped_lock ending(state.listeners_mutex);
    state.listeners.erase(added);
  });
}

}  // namespace usher::cluster
