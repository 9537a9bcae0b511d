#pragma once
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "cluster/client/cluster.h"
#include "cluster/controllers/certificates/rotation.h"
#include "cluster/controllers/config/install.h"

namespace usher::cluster {

// The certificates that usher makes for itself, shared through a Secret. Every replica follows the
// Secret, and the leader writes it.
class SharedCertificates {
 public:
  // `on_change` hears of each set that can be served, on a watch's thread.
  SharedCertificates(Cluster& cluster, Install install, CertificateRules rules,
                     std::function<void(const CertificateSet&)> on_change);

  // Makes and renews the certificates until `term` ends. A Secret that is deleted, damaged or
  // annotated with usher/renew gets a new CA, and the one in use is phased out.
  // `is_registered` says whether every registration trusts a CA.
  void lead(const std::stop_token& term,
            const std::function<bool(const std::string& ca)>& is_registered);

 private:
  void follow(Value secret);
  Result<void> reconcile(const Api& api, bool ca_is_registered);
  CertificateSet last_served() const;

  const Api api_;
  const Install install_;
  const CertificateRules rules_;
  const std::function<void(const CertificateSet&)> on_change_;
  mutable std::mutex mutex_;
  CertificateSet served_;
  const std::shared_ptr<Cache> secret_;
  Subscription subscription_;
};

}  // namespace usher::cluster
