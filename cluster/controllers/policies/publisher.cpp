#include "cluster/controllers/policies/publisher.h"

#include <algorithm>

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
// An API server takes up its admission policies once a second.
constexpr auto kNativeSettlingTime = 1200ms;
// A role that came with a policy takes a moment to be aggregated into usher's.
constexpr auto kTimeForNewRights = 5s;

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
  for (const auto& cache : store_.stored_policies())
    subscriptions.push_back(cache->subscribe([this](const Change&) { wake(); }));
  const auto natives =
      options_.writes_status ? std::make_unique<NativePolicies>(cluster_, on_change) : nullptr;
  revision_.clear();
  wake();
  // Not behind the generator's writes: a late registration is a gap in enforcement.
  const Api api = cluster_.api.unthrottled().with_stop(term).with_timeout(10s);
  queue_.run(term, 1, [&](const std::string&) { return publish(api, replicas, natives.get()); });
}

Result<void> Publisher::publish(const Api& api, const Replicas& replicas, NativePolicies* natives) {
  const std::shared_ptr<const InForce> state = store_.current();
  std::string ca_bundle = options_.ca_bundle();
  if (!state || ca_bundle.empty() || !registrar_.synced() || !cluster_.discovery.synced()) {
    queue_.add_after(kKey, 200ms);
    return {};
  }
  if (std::exchange(revision_, state->revision) != state->revision) {
    revision_since_ = Clock::now();
    rights_.forget();
  }
  const bool patient = Clock::now() < revision_since_ + kPatience;
  // A replica that is behind would not run a policy on its new route.
  if (patient && !state->former_routes.empty() && !replicas.behind(revision_).empty()) {
    queue_.add_after(kKey, 200ms);
    return {};
  }

  const std::shared_ptr<const Catalog> catalog = cluster_.discovery.catalog();
  const Result<Registrar::Outcome> registered = registrar_.reconcile(
      api, {*state->policies, revision_, *state->settings, *catalog, std::move(ca_bundle)});
  if (registered && registered->wrote)
    settled_at_ = std::max(settled_at_, Clock::now() + kSettlingTime);
  const NativePolicies::Outcome native =
      natives != nullptr ? natives->reconcile(api, *state->policies) : NativePolicies::Outcome();
  if (native.wrote) settled_at_ = Clock::now() + kNativeSettlingTime;
  if (native.unfinished) queue_.add_after(kKey, 1s);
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
                               registered.value_or(Registrar::Outcome()).refused_conditions,
                               native.obstacles));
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

Result<void> Publisher::write_statuses(const Api& api, const InForce& state,
                                       const std::string& obstacle,
                                       const std::map<std::string, std::string>& refused_conditions,
                                       const std::map<std::string, std::string>& native_obstacles) {
  const bool roles_may_come = Clock::now() < revision_since_ + kTimeForNewRights;
  if (roles_may_come) rights_.forget_refusals();
  const std::string now = format_time(std::chrono::system_clock::now());
  Result<void> overall;
  for (const auto& policy : state.policies->policies()) {
    const auto& caches = store_.stored_policies();
    const auto cache = std::ranges::find_if(caches, [&](const auto& each) {
      return each->spec().resource.kind == policy->source.value()["kind"].as_string();
    });
    const auto stored =
        cache == caches.end() ? std::nullopt : (*cache)->find(policy->ns, policy->name);
    if (!stored || !same_content(stored->value(), policy->source.value())) continue;

    const bool classic = policy->kind == PolicyKind::kClassic;
    const Result<std::string> lacking =
        classic ? std::string() : rights_.lacking(api, *cluster_.discovery.catalog(), *policy);
    if (!lacking) {
      overall = fail("cannot ask for usher's rights: " + lacking.error().message);
      continue;
    }
    if (!lacking->empty() && roles_may_come) queue_.add_after(kKey, 500ms);
    const auto asked = native_obstacles.find(policy->key());
    const auto native =
        asked == native_obstacles.end() ? std::nullopt : std::optional(asked->second);

    Arena arena;
    const auto patch_for = [&](const Readiness& readiness) {
      return classic ? status_patch(stored->value(), *policy, readiness, native, now, arena)
                     : cel_status_patch(stored->value(), *policy, {readiness, *lacking, native},
                                        now, arena);
    };
    Value patch;
    if (policy->fault) {
      patch = patch_for({"Failed", to_string(*policy->fault)});
    } else if (const auto it = refused_conditions.find(policy->key());
               classic && it != refused_conditions.end()) {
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

    const auto written = api.patch(subresource_of((*cache)->spec().resource, "status"), policy->ns,
                                   policy->name, PatchType::kMerge, patch);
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
