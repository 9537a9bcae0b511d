#pragma once
#include <functional>
#include <memory>
#include <stop_token>

#include "cluster/controllers/claims/watched_keys.h"

namespace usher::cluster::claims {

// Until `term` ends, raises each rule's fence and deletes the claims whose writes are over. A write
// that is not seen to end counts as over `lifetime` after this process first saw it listed, so no
// two clocks are ever compared. Two of these may run at once. `rules` is null until loaded.
void collect(Cluster& cluster, const Records& records, Clock::duration lifetime,
             const std::function<std::shared_ptr<const WatchedRules>()>& rules,
             const std::stop_token& term);

}  // namespace usher::cluster::claims
