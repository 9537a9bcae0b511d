#include "cluster/client/events.h"

#include <condition_variable>
#include <deque>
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
    while (!history_.empty() && recent_[history_.front()] + kQuietTime < now) {
      recent_.erase(history_.front());
      history_.pop_front();
    }
    if (recent_.contains(identity)) return;
    if (waiting_.size() >= kMostWaiting || rate_.reserve(now, now) > now) {
      dropped.with().add();
      return;
    }
    recent_[identity] = now;
    history_.push_back(identity);
    waiting_.push_back(std::move(event));
    arrived_.notify_one();
  }

 private:
  void run(const Api& api) {
    std::unique_lock lock(mutex_);
    while (arrived_.wait(lock, api.stop_token(), [this] { return !waiting_.empty(); })) {
      const Event event = std::move(waiting_.front());
      waiting_.pop_front();
      lock.unlock();
      if (const auto written = write(api, event); !written) {
        dropped.with().add();
        log::debug("cannot write an event", {{"error", written.error().message}});
      }
      lock.lock();
    }
  }

  ApiResult<Document> write(const Api& api, const Event& event) const {
    Arena arena;
    const auto text = [&](std::string_view content) { return make_string(content, arena); };
    const auto now = std::chrono::system_clock::now();
    std::size_t length = std::min(event.message.size(), kLongestMessage);
    while (length > 0 && is_utf8_continuation(event.message[length])) --length;
    const Value metadata = make_object(
        {{"name", text(fmt::format("{}.{:x}", name_prefix(event.regarding.name),
                                   now.time_since_epoch().count()))},
         {"namespace", text(event.regarding.ns.empty() ? "default" : event.regarding.ns)}},
        arena);
    return api.create(
        namespaced_resource("events.k8s.io/v1", "Event", "events"),
        make_object({{"metadata", metadata},
                     {"eventTime", text(format_micro_time(now))},
                     {"regarding", reference(event.regarding, event.regarding_uid, arena)},
                     {"related", reference(event.related, {}, arena)},
                     {"type", text(event.warning ? "Warning" : "Normal")},
                     {"reason", text(event.reason)},
                     {"action", text(event.action.empty() ? "None" : event.action)},
                     {"note", text(event.message.substr(0, length))},
                     {"reportingController", text(event.controller)},
                     {"reportingInstance", text(instance_)}},
                    arena));
  }

  const std::string instance_;
  RateLimit rate_{5, 100};
  std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::deque<Event> waiting_;
  std::unordered_map<std::size_t, Clock::time_point> recent_;
  std::deque<std::size_t> history_;  // the keys of recent_, oldest first
  std::jthread thread_;
};

EventRecorder::EventRecorder(const Api& api, std::string instance)
    : writer_(std::make_unique<Writer>(api, std::move(instance))) {}
EventRecorder::~EventRecorder() = default;

void EventRecorder::record(Event event) { writer_->add(std::move(event)); }

}  // namespace usher::cluster
