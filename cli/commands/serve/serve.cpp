#include "cli/commands/serve/serve.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <thread>

#include <fmt/core.h>
#include <unistd.h>

#include "cli/commands/serve/serve_cluster.h"
#include "cli/commands/serve/serve_memory.h"
#include "cli/commands/serve/serve_options.h"
#include "cli/commands/serve/serve_standalone.h"
#include "cli/inputs/cluster_flags.h"
#include "cli/inputs/registry_flags.h"
#include "engine/kube/duration.h"
#include "engine/kube/quantity.h"
#include "engine/value/text.h"
#include "telemetry/log.h"

namespace usher::cli {
namespace {

using namespace std::chrono_literals;

// The options, and the flags that are text until they are checked.
struct Flags {
  ServeOptions options;
  std::string drain_delay;
  std::string memory_limit;
  std::string claim_lifetime = "40s";
  std::string ca_validity = "8760h";
  std::string cert_validity = "2160h";
  std::string scan_interval = "1h";
  std::string log_level = "info";
  std::string log_format;
};

std::string from_environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string default_replica_id() {
  if (std::string pod = from_environment("POD_NAME"); !pod.empty()) return pod;
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("{}-{}", host.data(), getpid());
}

Result<std::chrono::seconds> read_validity(std::string_view flag, const std::string& text) {
  const auto duration = kube::parse_duration(text);
  if (!duration || *duration < 10s || *duration > 876'000h) {
    return fail(fmt::format("{} takes a duration from 10s to 876000h, not \"{}\"", flag, text));
  }
  return std::chrono::duration_cast<std::chrono::seconds>(*duration);
}

Result<std::optional<std::size_t>> read_memory_limit(const std::string& text) {
  if (text.empty()) return std::nullopt;
  const auto quantity = kube::Quantity::parse(text);
  const __int128 bytes = quantity ? quantity->nanos / 1'000'000'000 : 0;
  if (bytes < __int128{64} << 20 || bytes > __int128{1} << 50) {
    return fail(fmt::format("--memory-limit takes a size from 64Mi to 1Pi, not \"{}\"", text));
  }
  return static_cast<std::size_t>(bytes);
}

// "host" of "host", "host:port" or "[host]:port".
std::string host_of(std::string_view address) {
  const std::size_t end = address.starts_with('[') ? address.find(']') : address.find(':');
  return std::string(trim(address.substr(0, end), "["));
}

Result<void> configure_logs(const Flags& flags) {
  const auto level = log::parse_level(flags.log_level);
  if (!level) return fail("--log-level takes debug, info, warn or error");
  const std::string format =
      flags.log_format.empty() ? (isatty(STDERR_FILENO) != 0 ? "text" : "json") : flags.log_format;
  if (format != "json" && format != "text") return fail("--log-format takes json or text");
  log::configure(*level, format == "json" ? log::Format::kJson : log::Format::kText);
  return {};
}

Result<void> check_combinations(const ServeOptions& options) {
  const bool standalone = !options.policies.empty();
  if (standalone && !(options.kubeconfig + options.context + options.registration.url).empty()) {
    return fail(
        "--policies serves without a cluster, so it goes with no --kubeconfig, --context or --url");
  }
  if (!standalone && !(options.cluster_resources.empty() && options.write_ca.empty())) {
    return fail("--cluster-resources and --write-ca need --policies");
  }
  if (standalone && !options.images.own_secrets.names.empty()) {
    return fail("--image-pull-secret needs a cluster; with --policies, set DOCKER_CONFIG");
  }
  if (options.tls_cert.empty() != options.tls_key.empty()) {
    return fail("--tls-cert and --tls-key go together");
  }
  if (!options.tls_ca.empty() && options.tls_cert.empty()) return fail("--tls-ca needs --tls-cert");
  if (!options.write_ca.empty() && !options.tls_cert.empty()) {
    return fail(
        "--write-ca is for the certificate that usher makes, so it goes with no --tls-cert");
  }
  if (!options.client_names.empty() && options.client_ca.empty()) {
    return fail("--client-name needs --client-ca");
  }
  if (options.threads < 1 || options.threads > 256) return fail("--threads takes 1 to 256");
  const int port = options.registration.service_port;
  if (port < 1 || port > 65535) return fail("--service-port takes 1 to 65535");
  const std::string& name = options.registration.install.name;
  if (name.empty() || name.size() > 53 || trim(name, "-") != name ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string::npos) {
    return fail("--name takes up to 53 lower-case letters, digits and inner dashes");
  }
  return {};
}

Result<void> settle_reports(const std::string& scan_interval, cluster::ReportOptions& reports) {
  const auto interval = kube::parse_duration(scan_interval);
  if (!interval || *interval < 1s || *interval > 8760h) {
    return fail("--scan-interval takes a duration from 1s to 8760h");
  }
  reports.scan_interval = *interval;
  if (reports.writes_per_second < 1) return fail("--report-rate takes a number above 0");
  for (const std::string& reason : reports.omitted_events) {
    if (reason != "PolicyViolation" && reason != "PolicySkipped" && reason != "PolicyApplied") {
      return fail("--omit-events takes PolicyViolation, PolicySkipped or PolicyApplied");
    }
  }
  return {};
}

Result<ServeOptions> settle(const Flags& flags) {
  ServeOptions options = flags.options;
  USHER_CHECK(check_combinations(options));
  USHER_CHECK(check_exception_flags(options.exception_namespaces));
  USHER_CHECK(settle_reports(flags.scan_interval, options.reports));
  const bool standalone = !options.policies.empty();
  if (options.listen.empty()) options.listen = standalone ? "127.0.0.1:9443" : ":9443";
  options.images.allowed_hosts = options.allowed_hosts;
  if (options.replica_id.empty()) options.replica_id = default_replica_id();
  std::string& ns = options.registration.install.ns;
  if (ns.empty()) ns = from_environment("POD_NAMESPACE");

  const auto delay = kube::parse_duration(flags.drain_delay.empty() ? (standalone ? "0s" : "5s")
                                                                    : flags.drain_delay);
  if (!delay || *delay < 0s) return fail("--drain-delay takes a duration, such as 5s");
  options.drain_delay = *delay;
  const auto lifetime = kube::parse_duration(flags.claim_lifetime);
  if (!lifetime || *lifetime < 1s) return fail("--claim-lifetime takes a duration of 1s or more");
  options.claim_lifetime = *lifetime;
  cluster::CertificateRules& certificates = options.certificates;
  USHER_TRY(certificates.ca_validity, read_validity("--ca-validity", flags.ca_validity));
  USHER_TRY(certificates.leaf_validity, read_validity("--cert-validity", flags.cert_validity));

  if (std::string& url = options.registration.url; !url.empty()) {
    constexpr std::string_view kScheme = "https://";
    if (url.ends_with('/')) url.pop_back();
    const std::string host = url.starts_with(kScheme) ? host_of(url.substr(kScheme.size())) : "";
    if (host.empty() || url.find_first_of("/?#@, ", kScheme.size()) != std::string::npos) {
      return fail("--url takes https://HOST[:PORT]");
    }
    certificates.hosts.push_back(host);
  }
  if (standalone) {
    certificates.hosts = {"localhost", "127.0.0.1", "::1"};
    const std::string host = host_of(options.listen);
    if (!host.empty() && std::ranges::count(certificates.hosts, host) == 0) {
      certificates.hosts.push_back(host);
    }
  }
  return options;
}

Result<int> serve(const Flags& flags) {
  tune_allocator();
  USHER_CHECK(configure_logs(flags));
  USHER_TRY(const ServeOptions options, settle(flags));
  USHER_TRY(const auto memory_limit, read_memory_limit(flags.memory_limit));
  limit_memory(memory_limit);
  USHER_CHECK(options.policies.empty() ? serve_cluster(options) : serve_standalone(options));
  return 0;
}

}  // namespace

Command serve_command() {
  auto flags = std::make_shared<Flags>();
  ServeOptions& options = flags->options;
  cluster::RegistrationOptions& registration = options.registration;
  options.threads = std::clamp(static_cast<int>(std::thread::hardware_concurrency()), 2, 4);
  registration.install.ns.clear();
  Command command{
      .name = "serve",
      .summary = "Answer admission reviews, in a cluster or from files",
      .details = R"(
With --policies it needs no cluster: policies and cluster state come from files, and what generate
rules would make is printed. Otherwise it watches a cluster's policies, makes its certificates,
registers its webhooks and runs the generator.

It serves POST /validate and /mutate, and GET /healthz, /readyz and /metrics, over TLS.)",
      .flags =
          {
              {"--policies", &options.policies, "PATH...",
               "Serve these policies, without a cluster", Flag::List::kWords},
              {"--cluster-resources", &options.cluster_resources, "PATH...",
               "With --policies: manifests that stand in for the cluster", Flag::List::kWords},
              {"--listen", &options.listen, "HOST:PORT",
               "Where to serve TLS: :9443, on IPv4 and IPv6, or with --policies 127.0.0.1:9443"},
              {"--metrics-listen", &options.metrics_listen, "HOST:PORT",
               "Also serve metrics and health here, without TLS"},
              {"--threads", &options.threads, "N", "Threads that read and answer reviews"},
              {"--memory-limit", &flags->memory_limit, "SIZE",
               "The memory to stay under; otherwise the cgroup's limit, or without one 1Gi"},
              {"--drain-delay", &flags->drain_delay, "TIME",
               "How long to go on serving after SIGTERM: 5s, or with --policies 0s"},
              {"--claim-lifetime", &flags->claim_lifetime, "TIME",
               "How long an allowed write holds its unique keys without being stored"},
              {"--audit-only", &registration.audit_only, "",
               "Block, change and generate nothing; log and count what would have happened"},
              {"--gatekeeper", &registration.opts_in, "",
               "Also run the cluster's ConstraintTemplates, constraints and mutators"},
              {"--audit-fails-closed", &options.audit_fails_closed, "",
               "As in Kyverno, give failurePolicy Fail by default to policies that only audit"},
              {"--tls-cert", &options.tls_cert, "FILE",
               "A certificate in place of usher's own; read again when it changes"},
              {"--tls-key", &options.tls_key, "FILE", "Its key"},
              {"--tls-ca", &options.tls_ca, "FILE", "Its CA, for the registration"},
              {"--write-ca", &options.write_ca, "FILE",
               "With --policies: save the CA of usher's own certificate, for clients"},
              {"--ca-validity", &flags->ca_validity, "TIME", "The life of usher's own CA"},
              {"--cert-validity", &flags->cert_validity, "TIME", "The life of its own certificate"},
              {"--client-ca", &options.client_ca, "FILE",
               "Take reviews only from clients with a certificate from this CA"},
              {"--client-name", &options.client_names, "NAME",
               "And only with this common name or DNS name", Flag::List::kWhole},
              {"--kubeconfig", &options.kubeconfig, "FILE",
               "The cluster; otherwise $KUBECONFIG, ~/.kube/config, or the Pod's account"},
              {"--context", &options.context, "NAME", "The kubeconfig's context"},
              {"--name", &registration.install.name, "NAME",
               "The install's name, from which its objects' names derive"},
              {"--namespace", &registration.install.ns, "NAME",
               "The install's namespace; otherwise $POD_NAMESPACE, the Pod's, or usher"},
              {"--url", &registration.url, "URL",
               "Where API servers reach usher; otherwise the Service NAME-svc"},
              {"--service-port", &registration.service_port, "PORT", "That Service's port"},
              {"--replica-id", &options.replica_id, "ID",
               "This replica's name; otherwise $POD_NAME, or the host and process"},
              {"--exception-namespace", &options.exception_namespaces.central, "NAME",
               "Take PolicyExceptions from here (wildcards too); otherwise from usher's namespace"},
              {"--tenant-exception-namespace", &options.exception_namespaces.tenants, "NAME",
               "Take them from here too (wildcards too), each for its own namespace's objects"},
              {"--allow-host", &options.allowed_hosts, "HOST[:PORT]",
               "Let an apiCall reach this service; no host but the API server is allowed "
               "otherwise"},
              {"--image-pull-secret", &options.images.own_secrets.names, "NAME",
               "Sign in to registries with this Secret of usher's namespace"},
              {"--no-reports", &options.reports.disabled, "",
               "Write no PolicyReports, and scan nothing"},
              {"--scan-interval", &flags->scan_interval, "TIME",
               "Between whole background passes; changes are followed as they happen"},
              {"--report-rate", &options.reports.writes_per_second, "N",
               "The most reports that a replica writes in a second"},
              {"--omit-events", &options.reports.omitted_events, "REASON",
               "Record no Events with this reason for reviews and scans"},
              {"--log-level", &flags->log_level, "LEVEL", "debug, info, warn or error"},
              {"--log-format", &flags->log_format, "FORMAT", "json, or on a terminal text"},
          },
      .examples = R"(
  usher serve --policies policies/ --write-ca ca.pem
  usher serve --kubeconfig ~/.kube/config --url https://10.0.0.5:9443)",
      .run = [flags] { return serve(*flags); }};
  std::ranges::move(registry_flags(options.images), std::back_inserter(command.flags));
  return command;
}

}  // namespace usher::cli
