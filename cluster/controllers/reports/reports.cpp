#include "cluster/controllers/reports/reports.h"

#include "cluster/controllers/reports/scanner.h"
#include "cluster/controllers/reports/targets.h"
#include "cluster/controllers/reports/writer.h"

namespace usher::cluster {
namespace {

constexpr int kReportWorkers = 4;

}  // namespace

using reports::Note;
using reports::Subject;

Reports::Reports(Cluster& cluster, const LiveLookup& lookup, KeyHolders& key_holders,
                 ReportOptions options, const std::string& replica)
    : shared_(std::make_unique<reports::Shared>(cluster, lookup, key_holders, std::move(options),
                                                replica)) {}
Reports::~Reports() = default;

void Reports::use(std::shared_ptr<const PolicySet> policies,
                  std::shared_ptr<const Settings> settings) {
  shared_->use(std::move(policies), std::move(settings));
}

void Reports::run(const std::stop_token& stop) {
  if (shared_->options.disabled) return;
  reports::Writer writer(*shared_, stop);
  shared_->subjects.run(stop, kReportWorkers,
                        [&writer](const std::string& key) { return writer.reconcile(key); });
}

void Reports::lead(const std::stop_token& term) {
  if (!shared_->options.disabled) reports::scan(*shared_, term);
}

void Reports::reviewed(const reports::Review& review) {
  const kube::Request& request = review.request;
  const auto settings = shared_->settings();
  if (!settings || is_audit_record(request.kind)) return;
  const Value metadata = request.subject()["metadata"];
  const std::string_view name =
      request.name.empty() ? metadata["generateName"].as_string() : request.name;
  const Subject subject{{request.kind.api_version(), std::string(request.kind.kind),
                         std::string(request.ns), std::string(name)},
                        std::string(metadata["uid"].as_string())};
  shared_->admission_events.announce(subject, review.results, review.denied, *settings);

  const bool writes_object = request.subresource.empty() && !request.object.is_null();
  if (shared_->options.disabled || review.denied || !writes_object || request.name.empty()) return;
  if (auto note = Note::of_review(review, shared_->environment(shared_->lookup))) {
    shared_->queue_note(subject, *std::move(note));
  }
}

void Reports::triggered(Value trigger, std::span<const RuleResult> results) {
  if (shared_->options.disabled || trigger.is_null() || is_audit_record(kube::gvk_of(trigger))) {
    return;
  }
  if (auto note = Note::of_trigger(results)) {
    shared_->queue_note(Subject::of(trigger), *std::move(note));
  }
}

void Reports::recheck(Value object) {
  if (shared_->scanning) shared_->queue_first(Subject::of(object));
}

}  // namespace usher::cluster
