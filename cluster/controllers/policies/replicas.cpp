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
constexpr std::string_view kKeysAnnotation = "usher/route-keys";
constexpr std::string_view kCaAnnotation = "usher/ca";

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

void ReplicaLease::set_ca(std::string bundle) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(ca_, std::move(bundle)) != ca_) queue_.add(name_);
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
    if (!ca_.empty())
      metadata =
          with_path(metadata, {"annotations", kCaAnnotation}, make_string(ca_, arena), arena);
  }
  metadata = with_path(metadata, {"annotations", kKeysAnnotation}, Value::string("true"), arena);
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
  const Clock::time_point asked = Clock::now();
  const ApiResult<Document> renewed = api.apply(leases(), lease);
  // A refusal counts, as when etcd is full. So does a read, which no other webhook can hold up.
  const auto answered = [](const auto& result) { return result || result.error().code != 0; };
  if (answered(renewed) || answered(api.get(leases(), install_.ns, name_)))
    in_touch_until_ = asked + kLeaseDuration;
  USHER_CHECK(to_result(renewed));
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
  if (kube::annotations_of(change.before.value()) != kube::annotations_of(change.after.value()))
    on_change_();
}

std::vector<Document> Replicas::live() const {
  std::vector<Document> leases;
  const std::scoped_lock lock(mutex_);
  for (const auto& [name, seen] : sightings_) {
    if (seen.expires > Clock::now()) leases.push_back(seen.lease);
  }
  return leases;
}

bool Replicas::all_take_keys() const {
  return std::ranges::all_of(live(), [](const Document& lease) {
    return kube::annotations_of(lease.value()).find(kKeysAnnotation) != nullptr;
  });
}

std::set<std::string> Replicas::supplied_cas() const {
  constexpr std::string_view kEnd = "-----END CERTIFICATE-----\n";
  std::set<std::string> found;
  for (const Document& lease : live()) {
    std::string_view rest = kube::annotations_of(lease.value())[kCaAnnotation].as_string();
    for (std::size_t end = 0; (end = rest.find(kEnd)) != std::string_view::npos;
         rest.remove_prefix(end + kEnd.size()))
      found.emplace(rest.substr(0, end + kEnd.size()));
  }
  return found;
}

std::vector<std::string> Replicas::behind(const std::string& revision) const {
  std::vector<std::string> names;
  for (const Document& lease : live()) {
    if (serving(lease.value()) != revision) names.emplace_back(kube::name_of(lease.value()));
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
