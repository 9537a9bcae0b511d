#pragma once
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <openssl/types.h>

#include "engine/value/diagnostic.h"

namespace usher::webhook {

// All in PEM.
struct TlsSettings {
  std::string certificate;  // the server's, then any intermediates
  std::string key;
  // When set, only a client with a certificate from one of these CAs is trusted. A client with no
  // certificate still connects, since probes and scrapers have none.
  std::string client_ca;
  // When set, that certificate must also have one of these as its common name or a DNS name.
  std::vector<std::string> client_names;
};

// The server's side of TLS. Its settings can be replaced at any time, from any thread: connections
// that are open carry on, and new ones get the new certificate.
class Tls {
 public:
  // After a failure the previous settings stay in use.
  [[nodiscard]] Result<void> load(const TlsSettings& settings);

  // The state of a new connection, which the caller frees. nullptr before the first load().
  SSL* new_connection() const;
  // Whether the client of a finished handshake is trusted.
  bool trusts(const SSL* connection) const;

 private:
  struct Loaded;
  std::shared_ptr<const Loaded> loaded() const;

  mutable std::mutex mutex_;
  std::shared_ptr<const Loaded> loaded_;
};

}  // namespace usher::webhook
