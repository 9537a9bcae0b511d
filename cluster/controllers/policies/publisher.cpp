#include "cluster/controllers/policies/publisher.h"

#include "cluster/client/timestamp.h"
#include "engine/value/text.h"

namespace usher::cluster {
namespace {

using namespace std::chrono_literals;

constexpr const char* kKey = "registration";
// An idle API server uses a registration within 16 ms of its write.
constexpr auto kSettlingTime = 200ms;
// After this long a policy's status says what it waits for, and a lagging replica no longer holds
// up a change of route.
constexpr auto kPatience = 3s;
constexpr auto kRoutinePeriod = 15s;

}  // namespace

Publisher::Publisher(Cluster& cluster, const PolicyStore& store, Registrar& registrar,
                     Options options)
    : cluster_(cluster),
      store_(store),
      registrar_(registrar),
      options_(std::move(options)),
      queue_({.name = kKey, .backoff = {.longest = 5s}}) {}

void Publisher::wake() { queue_.add(kKey); }

void Publisher::lead(const std::stop_token& term) {
  const auto on_change = [this] { wake(); };
  const Replicas replicas(cluster_, options_.install, on_change);
  std::vector<Subscription> subscriptions = registrar_.subscribe(on_change);
  subscriptions.push_back(cluster_.discovery.subscribe(on_change));
  for (const bool namespaced : {false, true}) {
    subscriptions.push_back(
        store_.stored_policies(namespaced).subscribe([this](const Change&) { wake(); }));
  }
  revision_.clear();
  wake();
  // Not behind the generator's writes: a late registration is a gap in enforcement.
  const Api api = cluster_.api.unthrottled().with_stop(term).with_timeout(10s);
  queue_.run(term, 1, [&](const std::string&) { return publish(api, replicas); });
}

Result<void> Publisher::publish(const Api& api, const Replicas& replicas) {
  const std::shared_ptr<const InForce> state = store_.current();
  std::string ca_bundle = options_.ca_bundle();
  if (!state || ca_bundle.empty() || !registrar_.synced() || !cluster_.discovery.synced()) {
    queue_.add_after(kKey, 200ms);
    return {};
  }
  if (std::exchange(revision_, state->revision) != state->revision) revision_since_ = Clock::now();
  const bool patient = Clock::now() < revision_since_ + kPatience;
  // A replica that is behind would not run a policy on its new route.
  if (patient && !state->former_routes.empty() && !replicas.behind(revision_).empty()) {
    queue_.add_after(kKey, 200ms);
    return {};
  }

  const std::shared_ptr<const Catalog> catalog = cluster_.discovery.catalog();
  const Result<Registrar::Outcome> registered = registrar_.reconcile(
      api, {*state->policies, revision_, *state->settings, *catalog, std::move(ca_bundle)});
  if (registered && registered->wrote) settled_at_ = Clock::now() + kSettlingTime;
  const std::string in_the_way =
      registered ? obstacle(*state, replicas) : "cannot register: " + registered.error().message;
  if (registered) {
    const Clock::duration to_settle = settled_at_ - Clock::now();
    queue_.add_after(kKey, in_the_way.empty() ? kRoutinePeriod
                           : to_settle > 0s   ? to_settle
                                              : 500ms);
  }
  if (options_.writes_status && (in_the_way.empty() || !patient)) {
    USHER_CHECK(write_statuses(api, *state, in_the_way,
                               registered.value_or(Registrar::Outcome()).refused_conditions));
  }
  USHER_CHECK(registered);
  replicas.prune(api);
  return {};
}

std::string Publisher::obstacle(const InForce& state, const Replicas& replicas) const {
  if (Clock::now() < settled_at_ || !state.former_routes.empty() ||
      registrar_.registered_revision() != state.revision) {
    return "waiting for the registration to take effect";
  }
  if (!replicas.synced()) return "waiting for the list of replicas";
  const std::vector<std::string> behind = replicas.behind(state.revision);
  return behind.empty() ? "" : "waiting for replicas to load it: " + join(behind, ", ");
}

Result<void> Publisher::write_statuses(
    const Api& api, const InForce& state, const std::string& obstacle,
    const std::map<std::string, std::string>& refused_conditions) const {
  const std::string now = format_time(std::chrono::system_clock::now());
  Result<void> overall;
  for (const auto& policy : state.policies->policies()) {
    const bool namespaced = !policy->ns.empty();
    const auto stored = store_.stored_policies(namespaced).find(policy->ns, policy->name);
    if (!stored || !same_content(stored->value(), policy->source.value())) continue;

    Arena arena;
    const auto patch_for = [&](const Readiness& readiness) {
      return status_patch(stored->value(), *policy, readiness, now, arena);
    };
    Value patch;
    if (policy->fault) {
      patch = patch_for({"Failed", to_string(*policy->fault)});
    } else if (const auto it = refused_conditions.find(policy->key());
               it != refused_conditions.end()) {
      patch = patch_for({"Failed",
                         "it runs without its match conditions, which the API server "
                         "refuses: " +
                             it->second});
    } else {
      // What was in force before another policy changed still is.
      patch = patch_for({});
      if (!patch.is_null() && !obstacle.empty()) patch = patch_for({"Pending", obstacle});
    }
    if (patch.is_null()) continue;

    const auto written = api.patch(subresource_of(policy_resource(namespaced), "status"),
                                   policy->ns, policy->name, PatchType::kMerge, patch);
    if (!written && !written.error().conflict() && !written.error().not_found()) {
      overall =
          fail("cannot write the status of " + policy->key() + ": " + written.error().message);
      if (written.error().transient()) break;
    }
    // Registering a newer policy comes before the rest of these.
    if (store_.current()->revision != state.revision) break;
  }
  return overall;
}

}  // namespace usher::cluster
