#include "cluster/controllers/cleanup/cleaner.h"

#include <algorithm>
#include <map>
#include <mutex>

#include <fmt/core.h>

#include "cluster/client/events.h"
#include "cluster/client/objects.h"
#include "cluster/client/timestamp.h"
#include "cluster/client/work_queue.h"
#include "cluster/controllers/cleanup/deleter.h"
#include "cluster/controllers/config/policy_resources.h"
#include "engine/model/mode.h"
#include "engine/run/admission.h"
#include "engine/run/loader.h"
#include "engine/value/build.h"
#include "engine/value/salvage.h"
#include "engine/value/text.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"
#include "telemetry/policy_counts.h"

namespace usher::cluster {
namespace {

using namespace std::chrono_literals;
using std::chrono::sys_seconds;
using std::chrono::system_clock;

constexpr int kCleanupWorkers = 2;
constexpr int kMostAttempts = 5;   // at one run, before it waits for its next time
constexpr int kMostJudgments = 3;  // of an object that keeps changing
constexpr std::size_t kMostRemembered = 64;

metrics::Family<metrics::Counter> errors(
    "usher_cleanup_errors_total",
    "Times that a cleanup policy could not run, or could not judge or delete something.");

// Context entries are evaluated for each object. This keeps that from being a call for each.
class RememberingLookup final : public LookupWrapper {
 public:
  using LookupWrapper::LookupWrapper;

  // Call between two objects: it may end the values given so far.
  void make_room() {
    if (answers_.size() > kMostRemembered ||
        !MemoryBudget::process().has_room(MemoryBudget::kSmall))
      answers_.clear();
  }

  Result<Value> get(const kube::ObjectRef& ref, std::string_view subresource,
                    Arena& arena) const override {
    return remember({"get", ref.api_version, ref.kind, ref.ns, ref.name, std::string(subresource)},
                    [&] { return inner().get(ref, subresource, arena); });
  }
  Result<std::vector<Value>> list(const ListQuery& query, Arena& arena) const override {
    const auto ask = [&]() -> Result<Value> {
      USHER_TRY(const auto objects, inner().list(query, arena));
      ArrayBuilder items(arena, objects.size());
      items.append(objects);
      return items.build();
    };
    USHER_TRY(const Value items,
              remember({"list", query.resource.gvk().api_version(), query.resource.plural, query.ns,
                        query.selector.to_string()},
                       ask));
    return std::vector(items.items().begin(), items.items().end());
  }
  Result<Value> call(const ApiCall& call, Arena& arena) const override {
    std::vector<std::string> key{call.method,    call.url_path,
                                 call.body,      call.service_url,
                                 call.ca_bundle, call.with_status ? "status" : ""};
    for (const auto& [name, value] : call.headers) key.insert(key.end(), {name, value});
    return remember(std::move(key), [&] { return inner().call(call, arena); });
  }
  Result<Value> global_entry(std::string_view name, Arena& arena) const override {
    return remember({"global", std::string(name)},
                    [&] { return inner().global_entry(name, arena); });
  }

 private:
  Result<Value> remember(std::vector<std::string> key,
                         const std::function<Result<Value>()>& ask) const {
    auto found = answers_.find(key);
    if (found == answers_.end())
      found = answers_.emplace(std::move(key), ask().map(Document::copy_of)).first;
    return found->second.map(&Document::value);
  }

  mutable std::map<std::vector<std::string>, Result<Document>> answers_;
};

void report(EventRecorder& events, Value policy, bool warning, std::string message,
            kube::ObjectRef related = {}) {
  events.record({.regarding = kube::ObjectRef::of(policy),
                 .regarding_uid = std::string(kube::uid_of(policy)),
                 .related = std::move(related),
                 .warning = warning,
                 .reason = warning ? "PolicyError" : "PolicyApplied",
                 .action = warning || asks_to_monitor(policy) ? "None" : "Resource Cleaned Up",
                 .message = std::move(message),
                 .controller = "kyverno-cleanup"});
}

class Cleaner {
 public:
  Cleaner(Cluster& cluster, const LiveLookup& lookup, const CleanupOptions& options,
          std::stop_token term)
      : cluster_(cluster),
        options_(options),
        term_(std::move(term)),
        lookup_(lookup.until(Clock::time_point::max(), term_)),
        deleter_{cluster.api.with_stop(term_), options.audit_only, "policy"},
        events_(cluster.api, options.replica) {
    for (const DocumentKind* kind :
         kinds_with(DocumentKind::Role::kPolicy, DocumentKind::Runner::kSchedule))
      policies_[std::string(kind->name)] =
          cluster.caches.watch({.resource = kind->resource(), .any_version = true});
  }

  void run() {
    const auto enqueue = [this](const Change& change) {
      queue_.add(fmt::format("{}/{}/{}", change.object()["kind"].as_string(),
                             kube::namespace_of(change.object()), kube::name_of(change.object())));
    };
    std::vector<Subscription> subscriptions;
    subscriptions.reserve(policies_.size());
    for (const auto& [kind, cache] : policies_) subscriptions.push_back(cache->subscribe(enqueue));
    queue_.run(term_, kCleanupWorkers, [this](const std::string& key) { return reconcile(key); });
  }

 private:
  // One run of one policy.
  struct Run {
    const std::string& key;
    Document stored;
    const Policy& policy;
    PolicySet set;  // the policy, with its exceptions
    std::shared_ptr<const Settings> settings;
    RememberingLookup lookup;
    Result<void> outcome;  // fails when another attempt may do better
    bool listed = false;   // whether any list could be read, and so anything may have been deleted
    int troubles = 0;
  };

  std::optional<Document> find(std::string_view key) const {
    const std::vector<std::string_view> parts = split(key, '/');
    return policies_.find(parts[0])->second->find(parts[1], parts[2]);
  }

  // The status may lag, or be left alone, so this term's own runs count too.
  sys_seconds last_run(const std::string& key, Value stored) {
    system_clock::time_point last;
    for (const Value time :
         {stored["metadata"]["creationTimestamp"], stored["status"]["lastExecutionTime"]})
      last = std::max(last, parse_time(time.as_string()).value_or(last));
    const std::scoped_lock lock(mutex_);
    return std::max(std::chrono::floor<std::chrono::seconds>(last), ran_[key]);
  }

  Result<void> reconcile(const std::string& key) {
    const std::optional<Document> stored = find(key);
    if (!stored || is_terminating(stored->value())) {
      const std::scoped_lock lock(mutex_);
      ran_.erase(key);
      return {};
    }
    const std::shared_ptr<const Policy> policy = compile_for({}, stored->value())->policy;
    if (!policy->schedule || policy->fault) {
      complain(key, stored->value(),
               "the policy does not run: " +
                   (policy->fault ? to_string(*policy->fault) : "it matches nothing"));
      return {};
    }
    const auto due = policy->schedule->next(last_run(key, stored->value()));
    if (!due) return {};
    const system_clock::time_point now = system_clock::now();
    const sys_seconds second = std::chrono::floor<std::chrono::seconds>(now);
    if (second < *due) {
      // The queue's clock is not the wall's, so look again before long.
      queue_.add_after(key, std::min<sys_seconds>(*due, second + 10min) - now);
      return {};
    }

    // A run that cannot be made yet stays due.
    const std::shared_ptr<const Settings> settings = options_.settings();
    if (!settings) return fail("this replica is out of date");
    const std::vector<Resource> served = served_by(*cluster_.discovery.catalog());
    const std::shared_ptr<const Compiled> pinned = compile_for(served, stored->value());
    if (!settings->knows_what_to_spare || pinned->fault) {
      const std::string why = pinned->fault ? pinned->fault->message
                                            : "the ConfigMap does not say what to spare: " +
                                                  join(settings->problems, "; ");
      complain(key, stored->value(), "nothing is deleted: " + why);
      return fail(why);
    }
    Run run{key,
            *stored,
            *pinned->policy,
            PolicySet({pinned->policy}, options_.policies()->exceptions()),
            settings,
            RememberingLookup(*lookup_)};
    for (const Access& access : work_of(*pinned, served)) {
      if (access.verb == "list") clean(run, access, kMostJudgments);
    }
    if (term_.stop_requested()) return {};
    if (!run.outcome && (!run.listed || queue_.failures(key) + 1 < kMostAttempts))
      return run.outcome;
    record_run(key, stored->value(), second);
    queue_.add(key);
    return {};
  }

  void record_run(const std::string& key, Value stored, sys_seconds time) {
    {
      const std::scoped_lock lock(mutex_);
      ran_[key] = time;
    }
    if (options_.audit_only) return;
    Arena arena;
    const Value patch = with_path({}, {"status", "lastExecutionTime"},
                                  make_string(format_time(time), arena), arena);
    const std::string_view ns = kube::namespace_of(stored);
    const auto written = deleter_.api.patch(
        subresource_of(policies_.find(stored["kind"].as_string())->second->resource(), "status"),
        ns, kube::name_of(stored), PatchType::kMerge, patch);
    if (!written && !written.error().not_found())
      log::warn("cannot record a cleanup run",
                {{"policy", key}, {"error", written.error().message}});
  }

  void complain(const std::string& key, Value stored, std::string message) {
    errors.with().add();
    log::warn("a cleanup policy has trouble", {{"policy", key}, {"error", message}});
    if (!options_.audit_only) report(events_, stored, true, std::move(message));
  }

  void trouble(Run& run, std::string message, bool may_pass) {
    if (may_pass) run.outcome = fail(message);
    if (++run.troubles <= 5 && !term_.stop_requested())
      complain(run.key, run.stored.value(), std::move(message));
  }

  bool is_spared(const Run& run, Value object) const {
    const bool is_namespace = kube::gvk_of(object).is_namespace();
    const std::string_view ns = is_namespace ? kube::name_of(object) : kube::namespace_of(object);
    return is_terminating(object) || ns == options_.install.ns ||
           std::ranges::count(run.settings->exclude_namespaces, ns) > 0 ||
           run.settings->filters(kube::gvk_of(object), "", ns, kube::name_of(object));
  }

  std::vector<Candidate> judge(Run& run, const Access& list) {
    std::vector<Candidate> candidates;
    Environment environment{.lookup = &run.lookup,
                            .ambient = {system_clock::now(), run.settings->registry}};
    const std::function<bool()> is_stopping = [this] { return term_.stop_requested(); };
    environment.budget.out_of_time = &is_stopping;
    const auto listed = deleter_.api.for_each(
        list.resource,
        {.ns = list.ns,
         .field_selector = list.name.empty() ? "" : "metadata.name=" + list.name,
         .outlasts_expiry = true},
        [&](Value object) {
          if (is_spared(run, object)) return;
          run.lookup.make_room();
          const Result<bool> verdict = selects_for_deletion(run.set, object, environment);
          if (verdict && *verdict) candidates.push_back(Candidate::of(list.resource, object));
          if (verdict) return;
          trouble(run,
                  fmt::format("kept {} {}/{}: {}", list.resource.kind, kube::namespace_of(object),
                              kube::name_of(object), verdict.error().message),
                  false);
        });
    run.listed = run.listed || listed.has_value();
    if (!listed)
      trouble(run, fmt::format("cannot {}: {}", list.describe(), listed.error().message), true);
    return candidates;
  }

  // Deleting or editing a policy stops the run that it started, and so does a change of the
  // settings.
  bool goes_on(Run& run) const {
    const std::optional<Document> current = find(run.key);
    if (current && same_content(current->value(), run.stored.value()) &&
        options_.settings() == run.settings)
      return !term_.stop_requested();
    run.outcome = fail("the policy or the settings changed while it ran");
    return false;
  }

  void clean(Run& run, const Access& list, int judgments) {
    if (judgments == 0 || !goes_on(run)) return;
    Deleter deleter = deleter_;
    deleter.audit_only |= run.policy.monitors;
    for (const Candidate& object : judge(run, list)) {
      if (!goes_on(run)) return;
      const auto result = deleter.remove(object, run.policy.propagation, run.key);
      const std::string what =
          fmt::format("the target resource {}/{}/{}", object.resource.kind, object.ns, object.name);
      if (!result) {
        trouble(run, fmt::format("failed to clean up {}: {}", what, result.error().message),
                result.error().transient() || result.error().forbidden());
      } else if (*result == Deletion::kChanged) {
        clean(run, {"list", object.resource, object.ns, object.name}, judgments - 1);
      } else if (*result != Deletion::kAlreadyGone && !options_.audit_only) {
        report(events_, run.stored.value(), false,
               (run.policy.monitors ? "would delete " : "successfully cleaned up ") + what,
               {object.resource.gvk().api_version(), object.resource.kind, object.ns, object.name});
      }
    }
  }

  Cluster& cluster_;
  const CleanupOptions& options_;
  const std::stop_token term_;
  const std::unique_ptr<Lookup> lookup_;
  const Deleter deleter_;
  EventRecorder events_;
  WorkQueue queue_{{.name = "cleanup", .backoff = {.first = 1s}}};
  std::map<std::string, std::shared_ptr<Cache>, std::less<>> policies_;  // by kind
  std::mutex mutex_;
  std::map<std::string, sys_seconds> ran_;
};

}  // namespace

Result<bool> selects_for_deletion(const PolicySet& set, Value object,
                                  const Environment& environment) {
  if (is_partial(object)) return fail("it cannot be read: " + std::string(kWhyPartial));
  Arena arena;
  const RuleResults results =
      admit(kube::Request::for_object(object), {Course::phases_of({RuleType::kDelete})}, set,
            environment, arena);
  if (results.empty()) return false;
  metrics::count_leniency(results.front());
  if (results.front().outcome == Outcome::kError) return fail(results.front().message);
  return results.front().outcome == Outcome::kPass && results.front().exceptions.empty();
}

void run_cleanup_policies(Cluster& cluster, const LiveLookup& lookup, const CleanupOptions& options,
                          const std::stop_token& term) {
  while (!options.settings()) {
    if (!sleep_for(term, 100ms)) return;
  }
  Cleaner(cluster, lookup, options, term).run();
}

}  // namespace usher::cluster
