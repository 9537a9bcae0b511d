#pragma once
#include <chrono>
#include <optional>
#include <stop_token>
#include <string_view>
#include <vector>

#include "cluster/controllers/cleanup/cleaner.h"

namespace usher::cluster {

inline constexpr std::string_view kTtlLabel = "cleanup.kyverno.io/ttl";

// When an object made at `created` expires. `ttl` is a duration, which may count days and weeks, or
// a time in UTC, as "2030-01-31" or "2030-01-31T120000Z". Nothing when it is neither.
std::optional<std::chrono::sys_seconds> expiry(std::string_view ttl,
                                               std::chrono::sys_seconds created);

// The resources that the `rules` of a ClusterRole allow to be listed, watched and deleted.
std::vector<Resource> expirable(Value rules, const Catalog& catalog);

// Deletes the objects whose ttl label has run out, until `term`. Call it only while leading.
//
// Whoever can label an object can so delete it, so the label works only for the kinds that the
// operator has granted for cleanup, which the ClusterRole NAME:ttl sums up, and not for those that
// usher may delete in order to generate them.
void run_ttl(Cluster& cluster, const CleanupOptions& options, const std::stop_token& term);

}  // namespace usher::cluster
