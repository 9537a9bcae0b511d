#include "cluster/client/waiting.h"

#include <algorithm>
#include <condition_variable>
#include <random>

namespace usher::cluster {

bool sleep_for(const std::stop_token& stop, Clock::duration time) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
  return !stop.stop_requested();
}

Clock::duration Backoff::after(int failures) const {
  Clock::duration delay = first;
  for (int i = 1; i < failures && delay < longest; ++i) delay *= 2;
  delay = std::min(delay, longest);
  thread_local std::minstd_rand random(std::random_device{}());
  return delay - delay * static_cast<int>(random() % 200) / 1000;
}

RateLimit::RateLimit(double per_second, int burst)
    : interval_(std::chrono::duration_cast<Clock::duration>(
          std::chrono::duration<double>(1 / per_second))),
      credit_(interval_ * (std::max(burst, 1) - 1)),
      paid_until_(Clock::time_point::min()) {}

Clock::time_point RateLimit::reserve(Clock::time_point now, Clock::time_point latest) {
  const std::lock_guard lock(mutex_);
  const Clock::time_point paid = std::max(paid_until_, now);
  const Clock::time_point start = std::max(now, paid - credit_);
  if (start <= latest) paid_until_ = paid + interval_;
  return start;
}

}  // namespace usher::cluster
