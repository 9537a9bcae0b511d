#include "webhook/review_log.h"

#include <array>
#include <vector>

#include <fmt/core.h>

#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace usher::webhook {
namespace {

metrics::Family<metrics::Counter> reviews_total(
    "usher_admission_reviews_total",
    "Reviews answered. With --audit-only, by the decision that would have been given.",
    {"webhook", "decision"});
metrics::Family<metrics::Histogram> review_seconds("usher_admission_review_duration_seconds",
                                                   "From a review's first byte to its answer.",
                                                   {"webhook"});
metrics::Family<metrics::Counter> rule_failures("usher_admission_rule_failures_total",
                                                "Rules that failed or could not run, at admission.",
                                                {"policy", "rule", "result", "blocking"});
metrics::Family<metrics::Histogram> policy_seconds(
    "usher_admission_policy_duration_seconds",
    "How long one policy took over one review, its lookups included.", {"policy"});
metrics::Family<metrics::Counter> denials(
    "usher_admission_denials_total", "Requests refused, once for each policy that refused them.",
    {"policy", "resource_namespace", "resource_kind", "operation"});
metrics::Family<metrics::Counter> dry_reviews("usher_admission_dry_reviews_total",
                                              "Reviews from callers that are not the API server.");

// The series of one kind of route, found once.
struct Meters {
  explicit Meters(Route::Kind kind)
      : decisions{&reviews_total.with({to_string(kind), "allowed"}),
                  &reviews_total.with({to_string(kind), "patched"}),
                  &reviews_total.with({to_string(kind), "denied"})},
        duration(&review_seconds.with({to_string(kind)})) {}

  std::array<metrics::Counter*, 3> decisions;
  metrics::Histogram* duration;
};
const std::array<Meters, 3> meters{Meters(Route::Kind::kValidate), Meters(Route::Kind::kMutate),
                                   Meters(Route::Kind::kCheck)};

// The series of one set's policies, which each thread finds once.
class Timers {
 public:
  static Timers& of(const std::shared_ptr<const PolicySet>& set) {
    thread_local Timers timers;
    if (timers.set_.owner_before(set) || set.owner_before(timers.set_)) {
      timers.set_ = set;
      timers.series_.assign(set->policies().size(), nullptr);
    }
    return timers;
  }

  void observe(const Screened& policy, Clock::duration taken) {
    metrics::Histogram*& series = series_[policy.position];
    if (series == nullptr) series = &policy_seconds.with({policy.policy->key()});
    series->observe(taken);
  }

 private:
  std::weak_ptr<const PolicySet> set_;
  std::vector<metrics::Histogram*> series_;
};

// A log has more readers than a policy's author knows of, so not even their message is trusted.
std::string loggable_message(const RuleResult& result) {
  if (result.concerns_secret) return std::string(kWithheld);
  return result.rule->may_block ? "(withheld, since it may quote what the rule looked up)"
                                : result.describe_publicly();
}

void log_decision(std::string_view message, const kube::Request& request) {
  log::info(message, {{"resource", describe_resource(request)},
                      {"operation", to_string(request.operation)},
                      {"user", request.user_info["username"].as_string()},
                      {"dry_run", request.dry_run() ? "true" : "false"}});
}

}  // namespace

std::string describe_resource(const kube::Request& request) {
  return fmt::format("{}/{}/{}", request.kind.kind, request.ns, request.name);
}

void record_dry_review() { dry_reviews.with().add(); }

void record_failure(const kube::Request& request, const RuleResult& result,
                    std::string_view failed_lookup, bool is_logged) {
  const std::string policy = result.policy->key();
  const std::string_view outcome = to_string(result.outcome);
  const std::string_view blocking = result.blocks() ? "true" : "false";
  rule_failures.with({policy, result.rule->name, outcome, blocking}).add();
  if (!is_logged) return;
  if (!failed_lookup.empty()) {
    return log::error("a rule's lookup failed", {{"policy", policy},
                                                 {"rule", result.rule->name},
                                                 {"blocking", blocking},
                                                 {"resource", describe_resource(request)},
                                                 {"error", failed_lookup}});
  }
  if (!log::enabled(log::Level::kInfo)) return;
  log::info("a rule did not pass", {{"policy", policy},
                                    {"rule", result.rule->name},
                                    {"result", outcome},
                                    {"blocking", blocking},
                                    {"resource", describe_resource(request)},
                                    {"message", loggable_message(result)}});
}

void record_denial(const kube::Request& request, std::span<const RuleResult> results) {
  const Policy* counted = nullptr;
  for (const RuleResult& result : results) {
    if (!result.blocks() || std::exchange(counted, result.policy) == result.policy) continue;
    denials.with({counted->key(), request.ns, request.kind.kind, to_string(request.operation)})
        .add();
  }
}

void record_duration(const std::shared_ptr<const PolicySet>& set, const Screened& policy,
                     Clock::duration taken) {
  Timers::of(set).observe(policy, taken);
}

void record_settled(const std::shared_ptr<const PolicySet>& set, std::span<const Screened> policies,
                    Clock::duration each) {
  Timers& timers = Timers::of(set);
  for (const Screened& policy : policies) {
    if (policy.is_settled) timers.observe(policy, each);
  }
}

void record_decision(const kube::Request& request, Route::Kind route, Disposition decision,
                     bool audit_only, Clock::duration taken) {
  if (decision == Disposition::kDenied) {
    log_decision(audit_only ? "would deny" : "denied", request);
  } else if (decision == Disposition::kPatched && audit_only) {
    log_decision("would patch", request);
  }
  const Meters& meter = meters[static_cast<std::size_t>(route)];
  meter.decisions[static_cast<std::size_t>(decision)]->add();
  meter.duration->observe(taken);
}

}  // namespace usher::webhook
