#pragma once
#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cluster/client/config.h"
#include "cluster/client/error.h"
#include "engine/kube/kinds.h"
#include "engine/value/document.h"

namespace usher::cluster {

using Resource = kube::ApiResource;

// A resource whose names are known without discovery:
// namespaced_resource("v1", "Secret", "secrets").
Resource namespaced_resource(std::string_view api_version, std::string kind, std::string plural);
Resource cluster_resource(std::string_view api_version, std::string kind, std::string plural);
inline Resource leases() {
  return namespaced_resource("coordination.k8s.io/v1", "Lease", "leases");
}
// The same resource's "status", "scale" and so on: any verb below then goes there.
Resource subresource_of(Resource resource, std::string subresource);

struct ApiOptions {
  std::string field_manager = "usher";
  // Shared by all handles but the unthrottled ones. Watches are not counted.
  double requests_per_second = 200;
  int burst = 400;
};

struct ListOptions {
  std::string ns;  // empty for every namespace
  std::string label_selector;
  std::string field_selector;
  bool metadata_only = false;  // items then have apiVersion, kind and metadata alone
  int page_size = 500;         // fewer where the objects are large
  // Whether to go on when the pages expire. The list is then of no one moment, and has no version.
  bool outlasts_expiry = false;
};

struct ObjectList {
  std::vector<Document> items;
  std::string resource_version;
};

struct WriteOptions {
  bool dry_run = false;
  std::string field_manager;  // empty: the client's
  bool force = true;          // for apply: take the fields that another manager owns
};

struct DeleteOptions {
  // When set, an object with another uid or version is spared, and the error is a conflict.
  std::string uid;
  std::string resource_version;
  std::string propagation = "Background";  // or Foreground, Orphan; empty for the kind's default
  bool dry_run = false;
};

enum class PatchType { kMerge, kJson, kStrategic };

struct RawRequest {
  std::string method = "GET";
  std::string path;  // with any query, already escaped
  std::string body;
  std::vector<std::pair<std::string, std::string>> headers;  // JSON both ways unless these differ
};

struct RawReply {
  int code = 0;
  std::string body;
  std::string etag;
  Reservation memory;  // of the body
};

// A blocking client of one API server. It is a cheap handle: copies share the connections, the
// credentials and the rate limit, and any thread may use any of them.
//
// Every call ends by its timeout, or as soon as the handle's stop token is stopped. Within that
// time it waits as a 429 or a 503 asks, and renews its credentials once after a 401. Objects come
// back with their apiVersion and kind. One that cannot be read whole is_partial(), and is refused
// when it is written.
class Api {
 public:
  // Reads the credentials, running any plugin, and opens no connection yet.
  [[nodiscard]] static Result<Api> connect(ClusterConfig config, ApiOptions options = {});

  [[nodiscard]] Api with_stop(std::stop_token stop) const;
  // For each request, and so for each page of a list. 30 seconds unless set.
  [[nodiscard]] Api with_timeout(std::chrono::milliseconds timeout) const;
  // For each reply, and for all the pages of list() together. 256 MiB unless set.
  [[nodiscard]] Api with_reply_limit(std::size_t bytes) const;
  // For the memory of replies, which is assured unless set. A refusal throws MemoryRefused.
  [[nodiscard]] Api with_demand(Demand demand) const;
  // For Leases and for calls that a review waits on, which must not queue behind background work.
  [[nodiscard]] Api unthrottled() const;

  const ClusterConfig& config() const;
  const std::stop_token& stop_token() const { return stop_; }

  // `ns` is ignored for a cluster-scoped resource.
  [[nodiscard]] ApiResult<Document> get(const Resource& resource, std::string_view ns,
                                        std::string_view name) const;
  // One consistent list. It starts again when the pages expire under it.
  [[nodiscard]] ApiResult<ObjectList> list(const Resource& resource,
                                           const ListOptions& options = {}) const;
  // The same a page at a time, so that memory stays small; returns the list's version. An item
  // lives until `visit` returns. When the pages expire the error is expired(), and the caller
  // starts over.
  [[nodiscard]] ApiResult<std::string> for_each(const Resource& resource,
                                                const ListOptions& options,
                                                const std::function<void(Value)>& visit) const;

  // These three take the namespace and name from `object`, and return what was stored.
  [[nodiscard]] ApiResult<Document> create(const Resource& resource, Value object,
                                           const WriteOptions& options = {}) const;
  // A PUT. With metadata.resourceVersion set, a newer object is a conflict.
  [[nodiscard]] ApiResult<Document> update(const Resource& resource, Value object,
                                           const WriteOptions& options = {}) const;
  // Server-side apply.
  [[nodiscard]] ApiResult<Document> apply(const Resource& resource, Value object,
                                          const WriteOptions& options = {}) const;
  [[nodiscard]] ApiResult<Document> patch(const Resource& resource, std::string_view ns,
                                          std::string_view name, PatchType type, Value patch,
                                          const WriteOptions& options = {}) const;
  [[nodiscard]] ApiResult<void> remove(const Resource& resource, std::string_view ns,
                                       std::string_view name,
                                       const DeleteOptions& options = {}) const;

  // Calls `on_event` with each event's type (ADDED, MODIFIED, DELETED, BOOKMARK) and object until
  // the server ends the watch, after about `length`. That end is the only sign of life that a quiet
  // watch gives, so it is an error when it does not come. Most callers want a Cache instead.
  [[nodiscard]] ApiResult<void> watch(
      const Resource& resource, const ListOptions& options, const std::string& resource_version,
      const std::function<void(std::string_view type, Value object)>& on_event,
      std::chrono::seconds length = std::chrono::seconds(25)) const;

  // Any other call. A code from 400 up is an error; a redirect is returned, never followed.
  [[nodiscard]] ApiResult<RawReply> send(const RawRequest& request) const;
  // The same, with the reply parsed as JSON.
  [[nodiscard]] ApiResult<Document> send_json(const RawRequest& request) const;

 private:
  class Session;
  explicit Api(std::shared_ptr<Session> session);
  ApiResult<RawReply> exchange(const RawRequest& request,
                               const std::function<bool(std::string_view)>& on_data) const;
  ApiResult<RawReply> read_page(const std::string& path, const std::string& query,
                                const ListOptions& options, int& size) const;
  ApiResult<std::string> read_pages(const Resource& resource, const ListOptions& options,
                                    std::size_t total_limit,
                                    const std::function<void(Value)>& visit) const;
  ApiResult<Document> write(std::string method, const std::string& path, Value object,
                            std::string_view type = "application/json") const;
  std::string write_query(const WriteOptions& options) const;

  std::shared_ptr<Session> session_;
  std::stop_token stop_;
  std::chrono::milliseconds timeout_{30'000};
  std::size_t reply_limit_ = std::size_t{256} << 20;
  Demand demand_ = Demand::kAssured;
  bool throttled_ = true;
};

}  // namespace usher::cluster
