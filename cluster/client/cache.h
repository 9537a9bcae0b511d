#pragma once
#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "cluster/client/api.h"
#include "cluster/client/subscription.h"

namespace usher::cluster {

// How much of each object a cache holds.
enum class Keep {
  kAll,
  kWithoutManagedFields,
  kMetadata,  // apiVersion, kind, and metadata without managedFields
};

struct WatchSpec {
  Resource resource;
  std::string ns;  // empty for every namespace
  std::string label_selector;
  std::string field_selector;  // "metadata.name=x" watches one object, and needs rights to it alone
  Keep keep = Keep::kWithoutManagedFields;
  // For a custom resource whose versions read alike: whether to take another where its CRD does not
  // serve this one.
  bool any_version = false;
  // When set, the cache holds what this makes of each object, which must keep the metadata.
  Value (*abridge)(Value object, Arena& arena) = nullptr;
};

// One object's change. `before` is null when it is new to the cache, and `after` when it has left:
// it was deleted, or no longer fits the selectors. After a gap in the watch the two may differ in
// uid.
struct Change {
  Document before;
  Document after;

  Value object() const { return after.value().is_null() ? before.value() : after.value(); }
};

// The objects of one resource, kept current by a thread of its own for as long as the cache lives.
// It lists, then watches, and after any failure tries again with backoff, keeping what it has. It
// empties when its resource no longer exists, and lists again and again one that cannot be watched.
// It may lag the API server. Its memory is counted, and never refused. Any thread may use it.
class Cache {
 public:
  Cache(const Api& api, WatchSpec spec);
  Cache(const Cache&) = delete;
  Cache& operator=(const Cache&) = delete;
  ~Cache();

  const WatchSpec& spec() const;
  // The spec's, in the version that is being watched.
  Resource resource() const;

  // Whether a first list has arrived whole, and every `on_change` has heard it. Never false again.
  bool synced() const;
  // Whether the API server has lately confirmed what it holds, or that the resource does not exist.
  // That ends 10 seconds after a watch fails, and at most 35 after it falls silent. Takes no lock.
  bool current() const;
  // Whether it was current, and is no longer. A first list is synced a moment before it is current.
  bool lapsed() const;
  // False when stopped first, or when `timeout` passes or a list fails for good (403, 404).
  bool wait_synced(const std::stop_token& stop, std::chrono::milliseconds timeout) const;
  // Waits through any failure. False when stopped first.
  bool wait_synced(const std::stop_token& stop) const;
  // Why the last list or watch failed; nothing while it is healthy. not_found(): no such CRD yet.
  std::optional<ApiError> error() const;
  // The resourceVersion up to which every `on_change` has heard of all changes. Empty until synced.
  std::string version() const;

  std::optional<Document> find(std::string_view ns, std::string_view name) const;
  // By namespace, then name. An empty `ns` gives all.
  std::vector<Document> list(std::string_view ns = {}) const;
  std::size_t size() const;

  // `on_change` first hears of each object that is already here, on this thread, then of each
  // change in order, on the cache's thread and after the cache shows it. `on_synced` runs once,
  // when `on_change` has heard a whole list. Handlers may read the cache, and should only queue a
  // key.
  Subscription subscribe(std::function<void(const Change&)> on_change,
                         std::function<void()> on_synced = {});

 private:
  class State;
  std::shared_ptr<State> state_;
};

// Hands out caches, so that controllers that watch the same thing share one. A cache stops when its
// last user lets go of it. Any thread may use this.
class Caches {
 public:
  explicit Caches(Api api) : api_(std::move(api)) {}
  std::shared_ptr<Cache> watch(const WatchSpec& spec);

 private:
  Api api_;
  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<Cache>> caches_;
};

}  // namespace usher::cluster
