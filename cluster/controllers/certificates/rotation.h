#pragma once
#include <chrono>
#include <string>
#include <vector>

#include "cluster/controllers/certificates/x509.h"

namespace usher::cluster {

// What the replicas share.
struct CertificateSet {
  // Its certificate is a bundle: the CA that signs, then older ones that are still trusted.
  KeyPair authority;
  KeyPair leaf;

  bool operator==(const CertificateSet&) const = default;
};

struct CertificateRules {
  std::vector<std::string> hosts;
  // Each is renewed when a third of this is left.
  std::chrono::seconds ca_validity = std::chrono::hours(8760);
  std::chrono::seconds leaf_validity = std::chrono::hours(2160);
};

struct RotationMoment {
  WallTime now;
  bool renew_ca = false;  // although it is not due
  // Whether API servers have had time to learn the CA that signs.
  bool ca_is_registered = false;
};

// An old CA stays trusted for this long after its last leaf was replaced.
inline constexpr std::chrono::hours kCaOverlap{1};

// The next step from `current`, which may be empty or damaged; the same set when nothing is due.
// At every step the bundle trusts both the leaf before it and the leaf after: a new CA first joins
// the bundle, and signs a leaf only once it is registered or the old leaf is of no use.
[[nodiscard]] Result<CertificateSet> rotate(CertificateSet current, const CertificateRules& rules,
                                            RotationMoment moment);

// Whether the leaf has its key and is signed by a CA of the bundle.
bool is_servable(const CertificateSet& set);

}  // namespace usher::cluster
