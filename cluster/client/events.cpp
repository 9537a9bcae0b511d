#include "cluster/client/events.h"

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <unordered_map>

#include <fmt/core.h>

#include "cluster/client/timestamp.h"
#include "cluster/client/waiting.h"
#include "engine/value/build.h"
#include "engine/value/text.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace usher::cluster {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kLongestMessage = 1024;
constexpr std::size_t kMostWaiting = 200;
constexpr auto kQuietTime = 10min;

metrics::Family<metrics::Counter> dropped("usher_events_dropped_total",
                                          "Events that were over the limit, or were refused.");

Resource event_resource() { return namespaced_resource("events.k8s.io/v1", "Event", "events"); }

Value reference(const kube::ObjectRef& object, std::string_view uid, Arena& arena) {
  if (object.kind.empty()) return {};
  return make_object({{"apiVersion", Value::string(object.api_version)},
                      {"kind", Value::string(object.kind)},
                      {"namespace", Value::string(object.ns)},
                      {"name", Value::string(object.name)},
                      {"uid", Value::string(uid)}},
                     arena);
}

// An Event's name is a DNS name, which not every object's is.
std::string name_prefix(std::string_view subject) {
  std::string name = to_lower(subject.substr(0, 57));
  for (char& c : name) {
    if ((c < 'a' || c > 'z') && (c < '0' || c > '9')) c = '-';
  }
  return std::string(trim(name, "-"));
}

}  // namespace

class EventRecorder::Writer {
 public:
  Writer(const Api& api, std::string instance)
      : instance_(std::move(instance)),
        thread_([this, api](std::stop_token stop) { run(api.with_stop(std::move(stop))); }) {}

  void add(Event event) {
    const std::size_t identity = std::hash<std::string>()(fmt::format(
        "{}/{}/{}/{}/{}/{}/{}/{}", event.regarding.kind, event.regarding.ns, event.regarding.name,
        event.regarding_uid, event.related.ns, event.related.name, event.reason, event.message));
    const Clock::time_point now = Clock::now();
    const std::lock_guard lock(mutex_);
    while (!history_.empty() && recent_[history_.front()].first + kQuietTime < now) {
      recent_.erase(history_.front());
      history_.pop_front();
    }
    if (const auto known = recent_.find(identity); known != recent_.end()) {
      if (event.counts_repeats) count_repeat(identity, known->second, now);
      return;
    }
    if (waiting_.size() >= kMostWaiting || rate_.reserve(now, now) > now) {
      dropped.with().add();
      return;
    }
    last_serial_ = std::max<std::int64_t>(
        last_serial_ + 1, std::chrono::system_clock::now().time_since_epoch().count());
    const Series& series = recent_[identity] = {
        .ns = event.regarding.ns.empty() ? "default" : event.regarding.ns,
        .name = fmt::format("{}.{:x}", name_prefix(event.regarding.name), last_serial_),
        .first = now};
    history_.push_back(identity);
    waiting_.emplace_back(std::move(event), series);
    arrived_.notify_one();
  }

 private:
  // One stored Event, and how often it has occurred.
  struct Series {
    std::string ns;
    std::string name;
    Clock::time_point first;
    std::chrono::system_clock::time_point last;
    std::int64_t count = 1;
    bool due = false;  // the stored count is behind
  };

  // The older a series, the longer its count waits: a steady stream costs a few writes in all.
  void count_repeat(std::size_t identity, Series& series, Clock::time_point now) {
    ++series.count;
    series.last = std::chrono::system_clock::now();
    if (std::exchange(series.due, true)) return;
    const auto wait = std::max<Clock::duration>(2s, now - series.first);
    recounts_.emplace(std::min(now + wait, series.first + kQuietTime - 5s), identity);
    arrived_.notify_one();
  }

  void run(const Api& api) {
    const std::stop_token& stop = api.stop_token();
    std::unique_lock lock(mutex_);
    while (arrived_.wait(lock, stop, [this] { return !waiting_.empty() || !recounts_.empty(); }) &&
           !stop.stop_requested()) {
      const std::function<ApiResult<Document>()> job = next_job(api);
      if (!job) {
        arrived_.wait_for(lock, stop, 500ms, [this] { return !waiting_.empty(); });
        continue;
      }
      lock.unlock();
      if (const auto written = job(); !written) {
        dropped.with().add();
        log::debug("cannot write an event", {{"error", written.error().message}});
      }
      lock.lock();
    }
  }

  // Empty when nothing is due yet.
  std::function<ApiResult<Document>()> next_job(const Api& api) {
    if (!waiting_.empty()) {
      auto next = std::move(waiting_.front());
      waiting_.pop_front();
      return [this, &api, next = std::move(next)] { return write(api, next.first, next.second); };
    }
    const Clock::time_point now = Clock::now();
    while (!recounts_.empty() && recounts_.begin()->first <= now &&
           rate_.reserve(now, now) <= now) {
      const auto known = recent_.find(recounts_.extract(recounts_.begin()).mapped());
      if (known == recent_.end() || !std::exchange(known->second.due, false)) continue;
      return [&api, series = known->second] { return write_count(api, series); };
    }
    return {};
  }

  static ApiResult<Document> write_count(const Api& api, const Series& series) {
    Arena arena;
    const Value counted =
        make_object({{"count", Value::integer(series.count)},
                     {"lastObservedTime", make_string(format_micro_time(series.last), arena)}},
                    arena);
    return api.patch(event_resource(), series.ns, series.name, PatchType::kMerge,
                     make_object({{"series", counted}}, arena));
  }

  ApiResult<Document> write(const Api& api, const Event& event, const Series& series) const {
    Arena arena;
    const auto text = [&](std::string_view content) { return make_string(content, arena); };
    const auto now = std::chrono::system_clock::now();
    const Value metadata =
        make_object({{"name", text(series.name)}, {"namespace", text(series.ns)}}, arena);
    return api.create(
        event_resource(),
        make_object({{"metadata", metadata},
                     {"eventTime", text(format_micro_time(now))},
                     {"regarding", reference(event.regarding, event.regarding_uid, arena)},
                     {"related", reference(event.related, {}, arena)},
                     {"type", text(event.warning ? "Warning" : "Normal")},
                     {"reason", text(event.reason)},
                     {"action", text(event.action.empty() ? "None" : event.action)},
                     {"note", text(utf8_prefix(event.message, kLongestMessage))},
                     {"reportingController", text(event.controller)},
                     {"reportingInstance", text(instance_)}},
                    arena));
  }

  const std::string instance_;
  RateLimit rate_{5, 100};
  std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::deque<std::pair<Event, Series>> waiting_;
  std::unordered_map<std::size_t, Series> recent_;
  std::multimap<Clock::time_point, std::size_t> recounts_;  // keys of recent_, by when they are due
  std::int64_t last_serial_ = 0;
  std::deque<std::size_t> history_;  // the keys of recent_, oldest first
  std::jthread thread_;
};

EventRecorder::EventRecorder(const Api& api, std::string instance)
    : writer_(std::make_unique<Writer>(api, std::move(instance))) {}
EventRecorder::~EventRecorder() = default;

void EventRecorder::record(Event event) { writer_->add(std::move(event)); }

}  // namespace usher::cluster
