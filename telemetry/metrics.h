#pragma once
#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>

// Prometheus metrics. Define a family once, at namespace scope:
//
//   metrics::Family<metrics::Counter> writes("usher_writes_total", "Objects written.", {"verb"});
//   writes.with({"create"}).add();
//
// Any thread may use any of this. An update is an atomic add; with() takes a lock, so on a hot path
// keep the reference that it returns, which lasts as long as the family.
namespace usher::metrics {

class Counter {
 public:
  void add(std::uint64_t amount = 1) { value_.fetch_add(amount, std::memory_order_relaxed); }
  std::uint64_t value() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<std::uint64_t> value_{0};
};

class Gauge {
 public:
  void set(std::int64_t value) { value_.store(value, std::memory_order_relaxed); }
  void add(std::int64_t amount) { value_.fetch_add(amount, std::memory_order_relaxed); }
  std::int64_t value() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<std::int64_t> value_{0};
};

// Of durations, shown in seconds.
class Histogram {
 public:
  static constexpr std::array<std::int64_t, 13> kBoundsInMicroseconds{
      50,     100,     250,     500,       1'000,     2'500,     10'000,
      25'000, 100'000, 250'000, 1'000'000, 2'500'000, 10'000'000};

  void observe(std::chrono::nanoseconds duration);
  // The observations above the previous bound and up to this one. The last bucket has no bound.
  std::uint64_t count_in(std::size_t bucket) const { return buckets_[bucket].value(); }
  double sum_in_seconds() const { return static_cast<double>(nanoseconds_.value()) / 1e9; }

 private:
  Counter nanoseconds_;  // beside the first buckets, which take most observations
  std::array<Counter, kBoundsInMicroseconds.size() + 1> buckets_;
};

// Past this many series a family counts new ones under "other". The labels `result` and `blocking`
// keep their few values, since alerts select by them.
inline constexpr std::size_t kMostSeries = 2000;

using Labels = std::initializer_list<std::string_view>;

// The series of one name. render() shows it for as long as it lives.
template <class Metric>
class Family {
 public:
  Family(std::string_view name, std::string_view help, Labels label_names = {});
  Family(const Family&) = delete;
  Family& operator=(const Family&) = delete;
  ~Family();

  // Takes one value for each label name.
  Metric& with(Labels values = {});

 private:
  class Series;
  std::unique_ptr<Series> series_;
};

extern template class Family<Counter>;
extern template class Family<Gauge>;
extern template class Family<Histogram>;

// Every family, in Prometheus's text format.
std::string render();

}  // namespace usher::metrics
