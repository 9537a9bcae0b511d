#include "cluster/controllers/certificates/rotation.h"

#include <algorithm>

namespace usher::cluster {

bool is_servable(const CertificateSet& set) {
  const std::vector<Certificate> chain = read_certificates(set.leaf.certificate);
  return !chain.empty() && chain.front().has_key(set.leaf.key) &&
         std::ranges::any_of(
             read_certificates(set.authority.certificate),
             [&chain](const Certificate& ca) { return chain.front().is_signed_by(ca); });
}

Result<CertificateSet> rotate(CertificateSet current, const CertificateRules& rules,
                              RotationMoment moment) {
  const WallTime now = moment.now;
  const auto is_due = [now](const Certificate& certificate, std::chrono::seconds validity) {
    return certificate.not_after - now < validity / 3;
  };

  std::vector<Certificate> bundle = read_certificates(current.authority.certificate);
  if (moment.renew_ca || bundle.empty() || !bundle.front().has_key(current.authority.key) ||
      is_due(bundle.front(), rules.ca_validity)) {
    USHER_TRY(const KeyPair fresh, make_authority(now, rules.ca_validity));
    bundle.insert(bundle.begin(), read_certificates(fresh.certificate).front());
    current.authority.key = fresh.key;
    moment.ca_is_registered = false;
  }

  const std::vector<Certificate> chain = read_certificates(current.leaf.certificate);
  const bool leaf_is_current = !chain.empty() && chain.front().is_signed_by(bundle.front());
  if (leaf_is_current && now > chain.front().not_before + kBackdating + kCaOverlap)
    bundle.resize(1);
  current.authority.certificate.clear();
  for (const Certificate& ca : bundle) {
    if (ca.not_after > now) current.authority.certificate += ca.pem;
  }

  const bool usable = is_servable(current) && chain.front().not_after > now &&
                      std::ranges::all_of(rules.hosts, [&chain](const std::string& host) {
                        return chain.front().is_for(host);
                      });
  if (!usable ||
      (leaf_is_current ? is_due(chain.front(), rules.leaf_validity) : moment.ca_is_registered)) {
    USHER_TRY(current.leaf, make_leaf(current.authority, rules.hosts, now, rules.leaf_validity));
  }
  return current;
}

}  // namespace usher::cluster
