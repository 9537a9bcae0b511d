#pragma once
#include <chrono>
#include <mutex>
#include <stop_token>

namespace usher::cluster {

using Clock = std::chrono::steady_clock;

// False when `stop` cut the sleep short.
bool sleep_for(const std::stop_token& stop, Clock::duration time);

// Delays that double with each failure, less up to a fifth at random so that replicas drift apart.
struct Backoff {
  Clock::duration first = std::chrono::milliseconds(100);
  Clock::duration longest = std::chrono::seconds(30);

  // `failures` counts from 1.
  Clock::duration after(int failures) const;
};

// A token bucket. Any thread may use it.
class RateLimit {
 public:
  RateLimit(double per_second, int burst);
  // Takes a turn and says when it starts, or takes none and returns a time after `latest`.
  Clock::time_point reserve(Clock::time_point now, Clock::time_point latest);

 private:
  const Clock::duration interval_;
  const Clock::duration credit_;
  std::mutex mutex_;
  Clock::time_point paid_until_;
};

}  // namespace usher::cluster
