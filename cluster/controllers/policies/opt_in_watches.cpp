#include "cluster/controllers/policies/opt_in_watches.h"

#include <algorithm>

#include "cluster/controllers/config/policy_resources.h"

namespace usher::cluster {
namespace {

bool is_not_served(const Cache& cache) {
  const std::optional<ApiError> error = cache.error();
  return error && error->not_found();
}

}  // namespace

OptInWatches::OptInWatches(Cluster& cluster, std::string own_ns)
    : caches_(cluster.caches), own_ns_(std::move(own_ns)), predecessors_(cluster) {
  for (const DocumentKind* kind : document_kinds()) {
    if (kind->opt_in && !kind->is_defined_by_documents())
      fixed_.push_back(caches_.watch({.resource = kind->resource(), .any_version = true}));
  }
}

void OptInWatches::follow(const std::function<void()>& on_change) {
  std::map<std::string, std::shared_ptr<Cache>> defined;
  for (const Document& peer : peers()) {
    if (const auto resource = kind_of(peer.value())->format->defined_kind(peer.value()))
      defined[resource->plural + "." + resource->group] = caches_.watch({*resource});
  }
  {
    const std::scoped_lock lock(mutex_);
    defined_.swap(defined);
  }
  std::map<std::shared_ptr<Cache>, Subscription> next;
  for (const auto& cache : all()) {
    auto known = subscriptions_.extract(cache);
    next[cache] = known ? std::move(known.mapped())
                        : cache->subscribe([on_change](const Change&) { on_change(); }, on_change);
  }
  subscriptions_ = std::move(next);
}

void OptInWatches::forget() { subscriptions_.clear(); }

std::vector<std::shared_ptr<Cache>> OptInWatches::all() const {
  std::vector<std::shared_ptr<Cache>> caches = fixed_;
  const std::scoped_lock lock(mutex_);
  for (const auto& [name, cache] : defined_) caches.push_back(cache);
  return caches;
}

// A CRD that is never established must not keep the other documents out of force.
bool OptInWatches::loaded() const {
  if (!std::ranges::all_of(fixed_, &Cache::current)) return false;
  const std::vector<Document> definers = peers();
  const std::scoped_lock lock(mutex_);
  return std::ranges::all_of(definers, [this](const Document& peer) {
    const auto resource = kind_of(peer.value())->format->defined_kind(peer.value());
    if (!resource) return true;
    const auto found = defined_.find(resource->plural + "." + resource->group);
    return found != defined_.end() && (found->second->current() || is_not_served(*found->second));
  });
}

// The rights go before the replicas do when these kinds are turned off.
bool OptInWatches::in_touch() const {
  return std::ranges::all_of(all(), [](const auto& cache) {
    if (!cache->lapsed() || !cache->synced()) return true;
    const std::optional<ApiError> error = cache->error();
    return error && (error->forbidden() || error->not_found());
  });
}

std::vector<Document> OptInWatches::peers() const {
  std::vector<Document> found;
  for (const auto& cache : fixed_) std::ranges::move(cache->list(), std::back_inserter(found));
  keep_those_at_home(found, own_ns_);
  return found;
}

std::vector<Document> OptInWatches::objects() const {
  std::vector<Document> found = peers();
  const std::scoped_lock lock(mutex_);
  for (std::size_t i = 0, peers = found.size(); i < peers; ++i) {
    const auto resource = kind_of(found[i].value())->format->defined_kind(found[i].value());
    const auto cache =
        resource ? defined_.find(resource->plural + "." + resource->group) : defined_.end();
    if (cache != defined_.end())
      std::ranges::move(cache->second->list(), std::back_inserter(found));
  }
  return found;
}

std::optional<std::pair<Resource, Document>> OptInWatches::find(Value object) const {
  const kube::GroupVersionKind type = kube::gvk_of(object);
  for (const auto& cache : all()) {
    const Resource& resource = cache->spec().resource;
    if (resource.group != type.group || resource.kind != type.kind) continue;
    if (auto found = cache->find(kube::namespace_of(object), kube::name_of(object)))
      return std::pair(cache->resource(), *std::move(found));
  }
  return std::nullopt;
}

}  // namespace usher::cluster
