#pragma once
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <vector>

#include "cluster/client/cluster.h"
#include "cluster/client/work_queue.h"
#include "cluster/controllers/config/install.h"

// Each replica notes, in a Lease of its own, the revision of the policies that it serves.
namespace usher::cluster {

class ReplicaLease {
 public:
  ReplicaLease(const Api& api, Install install, const std::string& replica);

  // Any thread may call this. The Lease follows at once.
  void set_serving(std::string revision);
  // Renews the Lease until `stop`, then deletes it.
  void run(const std::stop_token& stop);

 private:
  Result<void> renew(const Api& api);

  const Api api_;
  const Install install_;
  const std::string name_;
  WorkQueue queue_;
  std::mutex mutex_;
  std::string revision_;
};

// The leader's view of those Leases. A replica is live while its Lease keeps changing, by the
// leader's own clock.
class Replicas {
 public:
  // `on_change` runs on a watch's thread when a replica comes, goes or changes its revision.
  Replicas(Cluster& cluster, Install install, std::function<void()> on_change);

  bool synced() const { return leases_->synced(); }
  // The Leases of the live replicas that serve something else.
  std::vector<std::string> behind(const std::string& revision) const;
  // Deletes the Leases of replicas that are gone.
  void prune(const Api& api) const;

 private:
  struct Sighting {
    Document lease;
    Clock::time_point expires;
  };
  void note(const Change& change);

  const Install install_;
  const std::function<void()> on_change_;
  mutable std::mutex mutex_;
  std::map<std::string, Sighting> sightings_;
  const std::shared_ptr<Cache> leases_;
  Subscription subscription_;
};

}  // namespace usher::cluster
