#pragma once
#include <map>
#include <mutex>
#include <stop_token>
#include <string>

#include "cluster/controllers/reports/shared.h"

namespace usher::cluster::reports {

// Brings one object's report in line with the notes that wait for it and, on the leader, with a
// scan of the object as it is now. It writes only on a change. Any thread may use it.
class Writer {
 public:
  Writer(Shared& shared, const std::stop_token& stop);

  // For a key of Shared::subjects. Safe to repeat.
  [[nodiscard]] Result<void> reconcile(const std::string& key);

 private:
  struct Job;

  ApiResult<void> work(Job& job);
  ApiResult<void> read_object(Job& job);
  void sort_notes(Job& job);
  void judge(Job& job);
  ApiResult<void> revise(Job& job);
  ApiResult<void> store(Job& job, Value stored, std::vector<Value> rows);
  void retry_lookups(const Job& job);

  Shared& shared_;
  const Api api_;
  RateLimit rate_;
  std::mutex mutex_;
  std::map<std::string, int> failed_lookups_;  // in a row, for the keys that wait for a retry
};

}  // namespace usher::cluster::reports
