#include "cluster/controllers/global_context/global_context.h"

#include <algorithm>

#include <fmt/core.h>

#include "cluster/client/timestamp.h"
#include "cluster/client/work_queue.h"
#include "cluster/controllers/config/policy_resources.h"
#include "cluster/controllers/global_context/entry.h"
#include "engine/value/build.h"
#include "telemetry/log.h"

namespace usher::cluster {
namespace {

using namespace std::chrono_literals;

constexpr int kEntryWorkers = 4;
// So that a short refreshInterval does not become a stream of writes to etcd.
constexpr auto kLeastTimeBetweenRefreshStamps = 5min;

bool same_spec(Value a, Value b) {
  return kube::uid_of(a) == kube::uid_of(b) &&
         a["metadata"]["generation"] == b["metadata"]["generation"];
}

// What `stored` lacks of its status; null when nothing.
Value status_change(Value stored, const GlobalEntry::Health& health, Arena& arena) {
  const Value conditions = stored["status"]["conditions"];
  const Value before = conditions.size() == 0 ? Value() : conditions.items().front();
  const bool ready = health.fault.empty();
  const Value verdict = Value::string(ready ? "True" : "False");
  const Value generation = stored["metadata"]["generation"];
  // Not by the message, which may differ at every attempt.
  const bool is_news = before["status"] != verdict || before["observedGeneration"] != generation;
  const auto stamped = parse_time(stored["status"]["lastRefreshTime"].as_string());

  Value status;
  if (is_news) {
    const Value condition = make_object(
        {{"type", Value::string("Ready")},
         {"status", verdict},
         {"reason", Value::string(ready ? "Succeeded" : "Failed")},
         {"message",
          make_string(ready ? "Ready" : std::string_view(health.fault).substr(0, 1024), arena)},
         {"observedGeneration", generation},
         {"lastTransitionTime", make_string(format_time(std::chrono::system_clock::now()), arena)}},
        arena);
    status = with(status, "conditions", make_array({condition}, arena), arena);
  }
  if (health.fetched &&
      (is_news || !stamped || *health.fetched > *stamped + kLeastTimeBetweenRefreshStamps))
    status =
        with(status, "lastRefreshTime", make_string(format_time(*health.fetched), arena), arena);
  return status;
}

}  // namespace

GlobalContext::GlobalContext(Cluster& cluster)
    : cluster_(cluster),
      stored_(
          cluster.caches.watch({.resource = global_entry_kind().resource(), .any_version = true})) {
}

std::shared_ptr<GlobalEntry> GlobalContext::current(std::string_view name) {
  std::shared_ptr<GlobalEntry> replaced;  // its watch ends after the lock is let go
  const std::scoped_lock lock(mutex_);
  const std::optional<Document> stored = stored_->find({}, name);
  if (const auto found = entries_.find(name); found != entries_.end()) {
    if (stored && same_spec(stored->value(), found->second->stored().value())) return found->second;
    replaced = std::move(found->second);
    entries_.erase(found);
  }
  if (!stored) return nullptr;
  return entries_[std::string(name)] = std::make_shared<GlobalEntry>(*stored);
}

void GlobalContext::run(const LiveLookup& lookup, const std::stop_token& stop) {
  const std::unique_ptr<Lookup> stoppable = lookup.until(Clock::time_point::max(), stop);
  WorkQueue queue({.name = "global context"});
  const Subscription subscription = stored_->subscribe([&queue](const Change& change) {
    if (!same_spec(change.before.value(), change.after.value()))
      queue.add(std::string(kube::name_of(change.object())));
  });
  queue.run(stop, kEntryWorkers, [&](const std::string& name) -> Result<void> {
    const std::shared_ptr<GlobalEntry> entry = current(name);
    if (const auto delay = entry ? entry->refresh(cluster_, *stoppable) : std::nullopt)
      queue.add_after(name, *delay);
    return {};
  });
}

void GlobalContext::lead(const std::stop_token& term) {
  const Api api = cluster_.api.with_stop(term);
  for (Clock::duration pause = 0s; sleep_for(term, pause);) {
    pause = 500ms;
    for (const Document& stored : stored_->list()) {
      const std::string_view name = kube::name_of(stored.value());
      const std::shared_ptr<GlobalEntry> entry = current(name);
      const auto health = entry && same_spec(entry->stored().value(), stored.value())
                              ? entry->health()
                              : std::nullopt;
      Arena arena;
      const Value status = health ? status_change(stored.value(), *health, arena) : Value();
      if (status.is_null()) continue;
      const Value patch =
          with_path(make_object({{"status", status}}, arena), {"metadata", "resourceVersion"},
                    stored["metadata"]["resourceVersion"], arena);
      const auto written = api.patch(subresource_of(stored_->resource(), "status"), {}, name,
                                     PatchType::kMerge, patch);
      if (written || written.error().conflict() || written.error().not_found() ||
          term.stop_requested())
        continue;
      log::warn("cannot write the status of a global context entry",
                {{"entry", name}, {"error", written.error().message}});
      pause = 10s;
    }
  }
}

bool GlobalContext::settled() {
  if (!stored_->synced()) {
    const std::optional<ApiError> error = stored_->error();
    return error && error->not_found();  // no CRD, so no entry
  }
  return std::ranges::all_of(stored_->list(), [this](const Document& stored) {
    const std::shared_ptr<GlobalEntry> entry = current(kube::name_of(stored.value()));
    return !entry || entry->health();
  });
}

Result<Value> GlobalContext::read(std::string_view name, Arena& arena) {
  if (stored_->synced() && stored_->lapsed())
    return fail("this replica's GlobalContextEntries are out of date");
  // Both names may hold dots, so try each place where the entry's could end, the last first.
  for (std::size_t end = name.size(); end != std::string_view::npos && end > 0;
       end = name.rfind('.', end - 1)) {
    const std::shared_ptr<GlobalEntry> entry = current(name.substr(0, end));
    const std::string_view projection = name.substr(std::min(end + 1, name.size()));
    if (!entry || (end < name.size() && !entry->has_projection(projection))) continue;
    const Result<Document> data = entry->read(projection);
    if (!data)
      return fail(fmt::format("GlobalContextEntry \"{}\": {}", name, data.error().message));
    return deep_copy(data->value(), arena);
  }
  return fail(fmt::format("GlobalContextEntry \"{}\" not found", name), Cause::kNotFound);
}

}  // namespace usher::cluster
