#pragma once
#include <condition_variable>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "webhook/http.h"

namespace usher::webhook {

struct PoolLimits {
  std::size_t running = 128;
  std::size_t running_in_lane = 16;
  std::size_t waiting_in_lane = 512;
};

// Threads for work that may block, started as they are needed. Jobs are in lanes, and a lane that
// is slow fills only its own share. Any thread may submit, a job too.
class Pool {
 public:
  // Runs exactly once, and throws nothing. When `admitted` is false its lane had no room in time,
  // and it must finish without blocking.
  using Job = std::function<void(bool admitted)>;

  explicit Pool(PoolLimits limits = {}) : limits_(limits) {}
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  // Waits for every job.
  ~Pool();

  void submit(std::string lane, Clock::time_point deadline, Job job);

 private:
  struct Waiting {
    std::string lane;
    Clock::time_point deadline;
    Job job;
  };
  struct Lane {
    std::size_t running = 0;
    std::size_t waiting = 0;
  };

  void serve();
  bool has_room(const std::string& lane);
  void run(std::list<Waiting>::iterator next, std::unique_lock<std::mutex>& lock);

  const PoolLimits limits_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Waiting> waiting_;
  std::map<std::string, Lane> lanes_;
  std::size_t running_ = 0;
  std::size_t busy_threads_ = 0;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace usher::webhook
