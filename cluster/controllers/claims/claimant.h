#pragma once
#include <memory>

#include "cluster/controllers/claims/watched_keys.h"

namespace usher::cluster::claims {

// Makes the KeyClaims of one review. `records` must outlive it.
//
// Why no two objects come to share a key:
//  1. A write that brings a key is allowed only while the key's claim lists that write.
//  2. A claim goes to another holder only once its writes are over, and a read made after that
//     shows its holder without the key.
//  3. A claim is deleted only once its writes are over, and the fence has passed them.
//  4. Whoever gets a claim then reads the fence, waits for its own index to reach it, and looks the
//     key up. So a holder is always seen, either in the claim or in the index.
std::unique_ptr<KeyClaims> make_claimant(const Api& api, const Records& records,
                                         std::shared_ptr<const WatchedRules> rules);

}  // namespace usher::cluster::claims
