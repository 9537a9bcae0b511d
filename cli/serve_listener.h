#pragma once
#include <functional>
#include <mutex>
#include <string>

#include "cli/serve_options.h"
#include "webhook/endpoints.h"
#include "webhook/server.h"
#include "webhook/tls.h"

namespace usher::cli {

// The server's TLS settings, from the files that the flags name and the certificate that usher
// makes when they name none. Any thread may use it.
class ServingTls {
 public:
  explicit ServingTls(const ServeOptions& options) : options_(options) {}

  const webhook::Tls& tls() const { return tls_; }
  // Serves usher's own certificate from now on.
  [[nodiscard]] Result<void> use(const cluster::CertificateSet& own);
  // Reads the files again, and takes them if they changed and fit together.
  [[nodiscard]] Result<void> reload();
  // What a client must trust. After a supplied CA changes it holds the one before too, since other
  // replicas get their files later.
  std::string ca_bundle() const;

 private:
  const ServeOptions& options_;
  webhook::Tls tls_;
  mutable std::mutex mutex_;
  cluster::CertificateSet own_;
  std::string loaded_;  // all that was last loaded, to notice a change
  std::string ca_;
  std::string former_ca_;
};

// What a caller of serve_until_signal() may want to do on the way. Each may be empty.
struct ServingEvents {
  // The ports are bound.
  std::function<void()> on_listening;
  // Every second, after the files are read again.
  std::function<void()> on_tick;
  // A signal came, and the drain is about to begin.
  std::function<void()> on_signal;
};

// Listens, and serves until SIGTERM or SIGINT; then drains. A second signal ends the process.
[[nodiscard]] Result<void> serve_until_signal(const ServeOptions& options, webhook::Hooks hooks,
                                              ServingTls& tls, const ServingEvents& events);

}  // namespace usher::cli
