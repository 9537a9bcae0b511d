#include "cluster/client/cache.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <shared_mutex>
#include <thread>

#include <fmt/core.h>

#include "cluster/client/objects.h"
#include "cluster/client/waiting.h"
#include "engine/kube/object.h"
#include "engine/value/build.h"
#include "telemetry/log.h"

namespace usher::cluster {
namespace {

using namespace std::chrono_literals;

constexpr Backoff kRetry{100ms, 5s};
constexpr Backoff kReconnect{100ms, 2s};
constexpr auto kPollPeriod = 10s;
constexpr auto kWatchLength = 25s;
// A watch that is resumed ends soon, which shows that what was missed has come.
constexpr auto kCatchUpLength = 1s;
// Long enough for a silent watch to time out and another to catch up.
constexpr auto kTrustInSilence = 35s;
constexpr auto kTrustAfterFailure = 10s;
constexpr int kMethodNotAllowed = 405;

// Sorts by namespace, then name.
std::string key_of(std::string_view ns, std::string_view name) {
  return std::string(ns) + '\0' + std::string(name);
}

std::string key_of(Value object) {
  return key_of(kube::namespace_of(object), kube::name_of(object));
}

}  // namespace

class Cache::State {
 public:
  struct Subscriber {
    std::function<void(const Change&)> on_change;
    std::function<void()> on_synced;
  };
  using Objects = std::map<std::string, Document, std::less<>>;

  explicit State(WatchSpec watched)
      : spec(std::move(watched)),
        resource(spec.resource),
        options_{spec.ns, spec.label_selector, spec.field_selector, spec.keep == Keep::kMetadata} {}

  void follow(const Api& api) {
    const std::stop_token& stop = api.stop_token();
    int failures = 0;
    while (!stop.stop_requested()) {
      const Clock::time_point start = Clock::now();
      const bool listing = version_.empty();
      const ApiResult<void> result = listing ? relist(api) : watch(api);
      if (stop.stop_requested()) return;
      catching_up_ = !result;
      if (result ? version_.empty() : result.error().code == kMethodNotAllowed) {
        version_.clear();
        sleep_for(stop, kPollPeriod);
        continue;
      }
      if (result && listing) continue;
      if (Clock::now() - start > 10s) failures = 0;
      if (!result) note_failure(result.error());
      if (!result || Clock::now() - start < kCatchUpLength / 2) {
        sleep_for(stop,
                  (!result && result.error().transient() ? kReconnect : kRetry).after(++failures));
      }
    }
  }

  const WatchSpec spec;

  // Held while subscribers are told of a change, and taken before `mutex`.
  std::mutex delivering;
  std::map<std::uint64_t, Subscriber> subscribers;
  std::uint64_t next_subscriber = 0;

  // Only the cache's thread writes what this guards, so that thread reads without it.
  mutable std::shared_mutex mutex;
  mutable std::condition_variable_any changed;
  Resource resource;
  Objects objects;
  bool synced = false;
  std::string heard_version;
  std::optional<ApiError> error;

  std::atomic<Clock::time_point> trusted_until{Clock::time_point::min()};
  std::jthread thread;

 private:
  Document trimmed(Value object) const {
    Arena arena;
    if (spec.keep != Keep::kAll) object = without_managed_fields(object, arena);
    return Document::copy_of(spec.abridge != nullptr ? spec.abridge(object, arena) : object);
  }

  void tell(const Change& change) {
    for (const auto& [id, subscriber] : subscribers) {
      if (subscriber.on_change) subscriber.on_change(change);
    }
  }

  void report(const std::optional<ApiError>& fault) {
    if (!fault && !error) return;
    if (fault && (!error || error->code != fault->code)) {
      log::warn("cannot watch a resource, and will keep trying",
                {{"resource", spec.resource.plural}, {"error", fault->message}});
    }
    const std::lock_guard lock(mutex);
    error = fault;
    changed.notify_all();
  }

  void confirm() { trusted_until = Clock::now() + kTrustInSilence; }

  void note_failure(const ApiError& fault) {
    // Only after silence or a request to slow down is the version surely still good.
    if (fault.code != 0 && fault.code != 429) version_.clear();
    if (!absent_) trusted_until = std::min(trusted_until.load(), Clock::now() + kTrustAfterFailure);
    if (!fault.expired()) report(fault);
  }

  ApiResult<void> relist(const Api& api) {
    absent_ = false;
    ApiResult<void> listed = list(api);
    if (listed || !listed.error().not_found()) return listed;
    // An API server that is starting says the same, so only the CRD's own absence is proof.
    const ApiResult<Document> definition =
        api.get(cluster_resource("apiextensions.k8s.io/v1", "CustomResourceDefinition",
                                 "customresourcedefinitions"),
                "", resource.plural + "." + resource.group);
    if (definition) {
      // What is served in no version cannot change.
      absent_ = std::ranges::none_of((*definition)["spec"]["versions"].items(),
                                     [](Value version) { return version["served"].as_bool(); });
      if (absent_) confirm();
      return spec.any_version && take_served_version(*definition) ? list(api) : listed;
    }
    if (definition.error().not_found() && (objects.empty() || !is_served_in_another_version(api))) {
      if (!objects.empty()) replace({});
      absent_ = true;
      confirm();
    }
    return listed;
  }

  // Whether that changed the version.
  bool take_served_version(const Document& definition) {
    std::string_view best;
    for (const Value version : definition["spec"]["versions"].items()) {
      const std::string_view name = version["name"].as_string();
      if (version["served"].as_bool() && (best.empty() || name == spec.resource.version))
        best = name;
    }
    const std::lock_guard lock(mutex);
    return !best.empty() && std::exchange(resource.version, best) != best;
  }

  // As a built-in kind is, after an upgrade of Kubernetes. True when it cannot be told.
  bool is_served_in_another_version(const Api& api) const {
    const ApiResult<Document> group = api.send_json({.path = "/apis/" + resource.group});
    if (!group) return !group.error().not_found();
    return std::ranges::any_of((*group)["versions"].items(), [&](Value version) {
      Resource other = resource;
      other.version = version["version"].as_string();
      const auto found = api.list(other, {.ns = spec.ns, .field_selector = "metadata.name=-"});
      return found || !found.error().not_found();
    });
  }

  ApiResult<void> list(const Api& api) {
    Objects listed;
    USHER_TRY(version_, api.for_each(resource, options_, [&](Value item) {
      std::string key = key_of(item);
      const auto known = objects.find(key);
      // The objects of an aggregated API may have no version.
      const bool same =
          known != objects.end() &&
          (resource_version_of(item).empty()
               ? known->second.value() == item
               : resource_version_of(known->second.value()) == resource_version_of(item));
      listed.emplace(std::move(key), same ? known->second : trimmed(item));
    }));
    report(std::nullopt);
    replace(std::move(listed));
    confirm();
    return {};
  }

  void replace(Objects other) {
    const std::lock_guard delivery(delivering);
    {
      const std::lock_guard lock(mutex);
      objects.swap(other);
    }
    for (const auto& [key, after] : objects) {
      const auto old = other.extract(key);
      const Document before = old ? old.mapped() : Document();
      if (!before.value().same_as(after.value())) tell({before, after});
    }
    for (const auto& [key, before] : other) tell({before, {}});
    note_heard();
    if (synced) return;
    {
      const std::lock_guard lock(mutex);
      synced = true;
    }
    for (const auto& [id, subscriber] : subscribers) {
      if (subscriber.on_synced) subscriber.on_synced();
    }
    changed.notify_all();
  }

  ApiResult<void> watch(const Api& api) {
    const auto on_event = [this](std::string_view type, Value item) {
      version_ = resource_version_of(item);
      if (!catching_up_) confirm();
      report(std::nullopt);
      if (type == "BOOKMARK") return note_heard();
      Change change;
      (type == "DELETED" ? change.before : change.after) = trimmed(item);
      const std::lock_guard delivery(delivering);
      {
        const std::lock_guard lock(mutex);
        if (type == "DELETED") {
          objects.erase(key_of(item));
        } else {
          change.before = std::exchange(objects[key_of(item)], change.after);
        }
      }
      tell(change);
      note_heard();
    };
    USHER_CHECK(api.watch(resource, options_, version_, on_event,
                          catching_up_ ? kCatchUpLength : kWatchLength));
    confirm();
    report(std::nullopt);
    return {};
  }

  void note_heard() {
    const std::lock_guard lock(mutex);
    heard_version = version_;
  }

  const ListOptions options_;
  std::string version_;  // where the watch goes on from; empty when a list is due
  bool catching_up_ = false;
  bool absent_ = false;
};

Cache::Cache(const Api& api, WatchSpec spec) : state_(std::make_shared<State>(std::move(spec))) {
  state_->thread = std::jthread([state = state_.get(), api](std::stop_token stop) {
    state->follow(api.with_stop(std::move(stop)).with_timeout(1min).unthrottled());
  });
}

// A Subscription may keep the state alive, but not the thread.
Cache::~Cache() { state_->thread = {}; }

const WatchSpec& Cache::spec() const { return state_->spec; }

Resource Cache::resource() const {
  const std::shared_lock lock(state_->mutex);
  return state_->resource;
}

bool Cache::current() const { return Clock::now() < state_->trusted_until.load(); }

bool Cache::lapsed() const {
  const Clock::time_point until = state_->trusted_until;
  return until != Clock::time_point::min() && Clock::now() >= until;
}

bool Cache::synced() const {
  const std::shared_lock lock(state_->mutex);
  return state_->synced;
}

bool Cache::wait_synced(const std::stop_token& stop, std::chrono::milliseconds timeout) const {
  std::shared_lock lock(state_->mutex);
  state_->changed.wait_for(lock, stop, timeout, [this] {
    return state_->synced || (state_->error && !state_->error->transient());
  });
  return state_->synced;
}

bool Cache::wait_synced(const std::stop_token& stop) const {
  std::shared_lock lock(state_->mutex);
  return state_->changed.wait(lock, stop, [this] { return state_->synced; });
}

std::optional<ApiError> Cache::error() const {
  const std::shared_lock lock(state_->mutex);
  return state_->error;
}

std::string Cache::version() const {
  const std::shared_lock lock(state_->mutex);
  return state_->heard_version;
}

std::optional<Document> Cache::find(std::string_view ns, std::string_view name) const {
  const std::string key = key_of(state_->spec.resource.namespaced ? ns : "", name);
  const std::shared_lock lock(state_->mutex);
  const auto found = state_->objects.find(key);
  if (found == state_->objects.end()) return std::nullopt;
  return found->second;
}

std::vector<Document> Cache::list(std::string_view ns) const {
  const std::string prefix = ns.empty() ? "" : key_of(ns, "");
  std::vector<Document> found;
  const std::shared_lock lock(state_->mutex);
  for (auto entry = state_->objects.lower_bound(prefix);
       entry != state_->objects.end() && entry->first.starts_with(prefix); ++entry) {
    found.push_back(entry->second);
  }
  return found;
}

std::size_t Cache::size() const {
  const std::shared_lock lock(state_->mutex);
  return state_->objects.size();
}

Subscription Cache::subscribe(std::function<void(const Change&)> on_change,
                              std::function<void()> on_synced) {
  const std::lock_guard delivery(state_->delivering);
  if (on_change) {
    for (const Document& object : list()) on_change({{}, object});
  }
  if (on_synced && synced()) on_synced();
  const std::uint64_t id = state_->next_subscriber++;
  state_->subscribers[id] = {std::move(on_change), std::move(on_synced)};
  return Subscription([state = state_, id] {
    const std::lock_guard ending(state->delivering);
    state->subscribers.erase(id);
  });
}

std::shared_ptr<Cache> Caches::watch(const WatchSpec& spec) {
  const std::string key =
      fmt::format("{}/{}/{}\n{}\n{}\n{}\n{}{}{}", spec.resource.group, spec.resource.version,
                  spec.resource.plural, spec.ns, spec.label_selector, spec.field_selector,
                  static_cast<int>(spec.keep), spec.any_version,
                  reinterpret_cast<std::uintptr_t>(spec.abridge));
  const std::lock_guard lock(mutex_);
  std::erase_if(caches_, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<Cache> cache = caches_[key].lock();
  if (!cache) caches_[key] = cache = std::make_shared<Cache>(api_, spec);
  return cache;
}

}  // namespace usher::cluster
