#include "cluster/controllers/certificates/shared_certificates.h"

#include "cluster/client/waiting.h"
#include "engine/kube/object.h"
#include "engine/value/build.h"
#include "engine/value/text.h"
#include "telemetry/log.h"

namespace usher::cluster {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kRenewAnnotation = "usher/renew";
// Every API server has read a registration by then.
constexpr auto kTimeToLearnCa = 3s;

Resource secrets() { return namespaced_resource("v1", "Secret", "secrets"); }

CertificateSet read_set(Value secret) {
  const auto text = [data = secret["data"]](std::string_view key) {
    return base64_decode(data[key].as_string()).value_or("");
  };
  return {{text("ca.crt"), text("ca.key")}, {text("tls.crt"), text("tls.key")}};
}

Value with_our_annotations(Value secret, Arena& arena) {
  return overlay(kube::annotations_of(secret), Install::annotations(arena), arena);
}

Value with_set(Value secret, const CertificateSet& set, Arena& arena) {
  const auto encoded = [&arena](const std::string& text) {
    return make_string(base64_encode(text), arena);
  };
  const Value data = make_object({{"ca.crt", encoded(set.authority.certificate)},
                                  {"ca.key", encoded(set.authority.key)},
                                  {"tls.crt", encoded(set.leaf.certificate)},
                                  {"tls.key", encoded(set.leaf.key)}},
                                 arena);
  secret = with_path(secret, {"metadata", "annotations"},
                     without(with_our_annotations(secret, arena), kRenewAnnotation, arena), arena);
  return with(secret, "data", overlay(secret["data"], data, arena), arena);
}

}  // namespace

SharedCertificates::SharedCertificates(Cluster& cluster, Install install, CertificateRules rules,
                                       std::function<void(const CertificateSet&)> on_change)
    : api_(cluster.api.unthrottled()),
      install_(std::move(install)),
      rules_(std::move(rules)),
      on_change_(std::move(on_change)),
      secret_(cluster.caches.watch({.resource = secrets(),
                                    .ns = install_.ns,
                                    .field_selector = "metadata.name=" + install_.tls_secret()})),
      subscription_(
          secret_->subscribe([this](const Change& change) { follow(change.after.value()); })) {}

void SharedCertificates::follow(Value secret) {
  const CertificateSet set = read_set(secret);
  if (set == last_served() || !is_servable(set)) return;
  {
    const std::scoped_lock lock(mutex_);
    served_ = set;
  }
  on_change_(set);
}

CertificateSet SharedCertificates::last_served() const {
  const std::scoped_lock lock(mutex_);
  return served_;
}

void SharedCertificates::lead(const std::stop_token& term,
                              const std::function<bool(const std::string&)>& is_registered) {
  if (!secret_->wait_synced(term)) return;
  const Api api = api_.with_stop(term);
  std::string signer;
  Clock::time_point last_unregistered;
  int failures = 0;
  do {
    const auto bundle = read_certificates(last_served().authority.certificate);
    const std::string newest = bundle.empty() ? "" : bundle.front().pem;
    if (std::exchange(signer, newest) != newest || !is_registered(newest)) {
      last_unregistered = Clock::now();
    }
    const Result<void> done = reconcile(api, Clock::now() - last_unregistered > kTimeToLearnCa);
    failures = done ? 0 : failures + 1;
    if (!done && !term.stop_requested()) {
      log::warn("cannot store the certificates", {{"error", done.error().message}});
    }
  } while (sleep_for(term, failures == 0 ? Clock::duration(1s) : Backoff{}.after(failures)));
}

Result<void> SharedCertificates::reconcile(const Api& api, bool ca_is_registered) {
  const std::optional<Document> cached = secret_->find(install_.ns, install_.tls_secret());
  const Value secret = cached ? cached->value() : Value();
  const CertificateSet stored = read_set(secret);
  const CertificateSet served = last_served();
  const bool intact = is_servable(stored);
  const RotationMoment moment{
      .now = std::chrono::system_clock::now(),
      .renew_ca = !intact || kube::annotations_of(secret).find(kRenewAnnotation) != nullptr,
      .ca_is_registered = ca_is_registered && stored == served};
  USHER_TRY(const CertificateSet next, rotate(intact ? stored : served, rules_, moment));
  Arena arena;
  if (next == stored && with_our_annotations(secret, arena) == kube::annotations_of(secret))
    return {};

  const Value blank = make_object({{"apiVersion", Value::string("v1")},
                                   {"kind", Value::string("Secret")},
                                   {"metadata", install_.metadata(install_.tls_secret(), arena)},
                                   {"type", Value::string("kubernetes.io/tls")}},
                                  arena);
  const ApiResult<Document> written = cached ? api.update(secrets(), with_set(secret, next, arena))
                                             : api.create(secrets(), with_set(blank, next, arena));
  if (written) {
    log::info("stored new certificates",
              {{"new_ca", next.authority.key != stored.authority.key ? "true" : "false"},
               {"new_leaf", next.leaf != stored.leaf ? "true" : "false"}});
    return {};
  }
  // The cache was behind, and the next round sees the newer Secret.
  const ApiError& error = written.error();
  if (error.conflict() || error.already_exists()) return {};
  return fail(error.invalid() ? "the API server finds the Secret invalid" : error.message);
}

}  // namespace usher::cluster
