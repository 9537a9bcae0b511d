#pragma once
#include <condition_variable>
#include <cstddef>
#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <unordered_map>
#include <utility>

#include "cluster/client/waiting.h"
#include "engine/value/diagnostic.h"

namespace usher::cluster {

// Keys that need work. A key waits at most once, has one worker at a time, and runs again if it was
// added while it ran. Any thread may use it.
class WorkQueue {
 public:
  struct Options {
    std::string name;  // for the log
    std::size_t capacity = 100'000;
    Backoff backoff;
    // Runs on a worker once a queue that refused keys has emptied by half. It should add every key
    // that may need work.
    std::function<void()> after_overflow;
  };
  // A failure is logged, and the key runs again after a backoff.
  using Work = std::function<Result<void>(const std::string& key)>;

  explicit WorkQueue(Options options) : options_(std::move(options)) {}

  // False when the queue is full and the key is not in it. Of two times for a key the earlier wins.
  bool add(const std::string& key) { return add_after(key, {}); }
  bool add_after(const std::string& key, Clock::duration delay);

  // Works on `workers` threads, this one among them, until `stop`. It may be called again later.
  void run(const std::stop_token& stop, int workers, const Work& work);

  // Keys that wait, are delayed or are running.
  std::size_t size() const;
  // How often in a row `key` has failed.
  int failures(const std::string& key) const;

 private:
  struct Entry {
    std::optional<Clock::time_point> due;
    bool running = false;
    int failures = 0;
  };

  void serve(const std::stop_token& stop, const Work& work);
  std::optional<std::string> take(const std::stop_token& stop);
  // Whether after_overflow is due.
  bool finish(const std::string& key, bool failed);
  void schedule(const std::string& key, Entry& entry, Clock::time_point due);

  const Options options_;
  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::unordered_map<std::string, Entry> entries_;
  std::set<std::pair<Clock::time_point, std::string>> waiting_;  // those due and not running
  bool overflowed_ = false;
};

}  // namespace usher::cluster
