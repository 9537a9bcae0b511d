#pragma once
#include <utility>

#include "cluster/client/api.h"
#include "cluster/client/cache.h"
#include "cluster/client/discovery.h"

namespace usher::cluster {

// What the controllers of one process share. It must outlive them. Making one starts nothing: a
// server calls discovery.follow(caches), and a command calls discovery.refresh().
struct Cluster {
  explicit Cluster(Api client) : api(std::move(client)), caches(api), discovery(api) {}

  const Api api;
  Caches caches;
  Discovery discovery;
};

}  // namespace usher::cluster
