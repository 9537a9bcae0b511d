#include "cluster/controllers/policies/replicas.h"

#include <algorithm>

#include "cluster/client/timestamp.h"
#include "engine/kube/object.h"
#include "engine/value/build.h"
#include "engine/value/text.h"
#include "telemetry/log.h"

namespace usher::cluster {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::seconds kLeaseDuration = 15s;
constexpr auto kRenewPeriod = 5s;
// No clock is so far off: a Lease this old by its holder's clock is dead at first sight.
constexpr auto kLongDead = 5min;
constexpr std::string_view kReplicaLabel = "usher/replica-of";
constexpr std::string_view kServingAnnotation = "usher/policies";

Resource leases() { return namespaced_resource("coordination.k8s.io/v1", "Lease", "leases"); }

std::string_view serving(Value lease) {
  return kube::annotations_of(lease)[kServingAnnotation].as_string();
}

// As part of an object's name.
std::string name_part(const std::string& replica) {
  std::string part = to_lower(replica.substr(0, 100));
  std::ranges::replace_if(
      part, [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); }, '-');
  return part == replica && !part.ends_with('-') ? part : part + "-" + fingerprint(replica);
}

}  // namespace

ReplicaLease::ReplicaLease(const Api& api, Install install, const std::string& replica)
    : api_(api.unthrottled().with_timeout(kRenewPeriod)),
      install_(std::move(install)),
      name_(install_.replica_lease_prefix() + name_part(replica)),
      queue_({.name = "replica lease", .backoff = {.longest = 2s}}) {}

void ReplicaLease::set_serving(std::string revision) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(revision_, std::move(revision)) != revision_) queue_.add(name_);
}

void ReplicaLease::run(const std::stop_token& stop) {
  queue_.run(stop, 1, [&](const std::string&) { return renew(api_.with_stop(stop)); });
  const ApiResult<void> removed = api_.with_timeout(2s).remove(leases(), install_.ns, name_);
  if (!removed && !removed.error().not_found()) {
    log::warn("cannot delete this replica's Lease", {{"error", removed.error().message}});
  }
}

Result<void> ReplicaLease::renew(const Api& api) {
  Arena arena;
  Value metadata = with_path(install_.metadata(name_, arena), {"labels", kReplicaLabel},
                             Value::string(install_.name), arena);
  {
    const std::scoped_lock lock(mutex_);
    metadata = with_path(metadata, {"annotations", kServingAnnotation},
                         make_string(revision_, arena), arena);
  }
  const std::string now = format_micro_time(std::chrono::system_clock::now());
  const Value spec = make_object({{"holderIdentity", Value::string(name_)},
                                  {"leaseDurationSeconds", Value::integer(kLeaseDuration.count())},
                                  {"renewTime", Value::string(now)}},
                                 arena);
  const Value lease = make_object({{"apiVersion", Value::string("coordination.k8s.io/v1")},
                                   {"kind", Value::string("Lease")},
                                   {"metadata", metadata},
                                   {"spec", spec}},
                                  arena);
  USHER_CHECK(to_result(api.apply(leases(), lease)));
  queue_.add_after(name_, kRenewPeriod);
  return {};
}

Replicas::Replicas(Cluster& cluster, Install install, std::function<void()> on_change)
    : install_(std::move(install)),
      on_change_(std::move(on_change)),
      leases_(cluster.caches.watch(
          {.resource = leases(),
           .ns = install_.ns,
           .label_selector = std::string(kReplicaLabel) + "=" + install_.name})),
      subscription_(
          leases_->subscribe([this](const Change& change) { note(change); }, on_change_)) {}

void Replicas::note(const Change& change) {
  const std::string name(kube::name_of(change.object()));
  const auto renewed = parse_time(change.after["spec"]["renewTime"].as_string());
  const bool long_dead = change.before.value().is_null() && renewed &&
                         *renewed < std::chrono::system_clock::now() - kLongDead;
  {
    const std::scoped_lock lock(mutex_);
    if (change.after.value().is_null()) {
      sightings_.erase(name);
    } else {
      sightings_[name] = {change.after, Clock::now() + (long_dead ? 0s : kLeaseDuration)};
    }
  }
  if (serving(change.before.value()) != serving(change.after.value())) on_change_();
}

std::vector<std::string> Replicas::behind(const std::string& revision) const {
  std::vector<std::string> names;
  const std::scoped_lock lock(mutex_);
  for (const auto& [name, seen] : sightings_) {
    if (seen.expires > Clock::now() && serving(seen.lease.value()) != revision) {
      names.push_back(name);
    }
  }
  return names;
}

void Replicas::prune(const Api& api) const {
  std::unique_lock lock(mutex_);
  const std::map<std::string, Sighting> sightings = sightings_;
  lock.unlock();
  for (const auto& [name, seen] : sightings) {
    if (Clock::now() < seen.expires + kLeaseDuration) continue;
    const std::string version(seen.lease["metadata"]["resourceVersion"].as_string());
    if (api.remove(leases(), install_.ns, name, {.resource_version = version})) {
      log::info("deleted the Lease of a replica that is gone", {{"lease", name}});
    }
  }
}

}  // namespace usher::cluster
