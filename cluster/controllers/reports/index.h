#pragma once
#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "cluster/controllers/reports/plan.h"
#include "telemetry/metrics.h"

namespace usher::cluster::reports {

// What the leader knows of the stored reports: a few hundred bytes for each, enough to tell whether
// it needs a write. Any thread may use it.
class Index {
 public:
  // Takes in a report as it is stored, or is about to be. True when that is news.
  bool put(Value report);
  // True when it was known.
  bool erase(const std::string& uid);
  void clear();

  // Around a list of one kind of report. The second forgets those that were not put meanwhile, and
  // gives their subjects.
  void begin_list(bool namespaced);
  std::vector<Subject> end_list(bool namespaced);

  bool has(const std::string& uid) const;
  // Whether the report holds `scanned`, and otherwise only rows that `plan` keeps. No report counts
  // as an empty one.
  bool agrees(const std::string& uid, const std::vector<RowMark>& scanned, const Plan& plan) const;
  // The subjects of reports with rows that no rule of `plan` could have made.
  std::vector<Subject> outdated(const Plan& plan) const;
  // The subjects of this kind, in any version, that are not among those `listed`.
  std::vector<Subject> missing(kube::GroupVersionKind kind,
                               const std::function<bool(const std::string& uid)>& listed) const;

  // The failures and errors of one rule.
  struct Tally {
    std::int64_t total = 0;
    // The first reports that have any, by subject, with a digest of those rows.
    std::map<std::pair<kube::ObjectRef, std::string>, std::uint64_t> first;

    bool operator==(const Tally&) const = default;
  };
  // By rule_mark(), for the kinds of policy that state their audit.
  std::unordered_map<std::uint64_t, Tally> tallies(std::size_t most_reports) const;
  // Grows with every change.
  std::uint64_t version() const { return version_; }
  std::size_t size() const;

 private:
  struct Entry {
    kube::ObjectRef subject;
    std::vector<RowMark> rows;
    std::vector<metrics::Gauge*> counted_in;  // one for each row
    bool whole = true;                        // with its owner, and at least one row
    bool listed = true;
    std::vector<RowMark> faults;  // each with its rule_mark() for its origin
  };
  void uncount(const Entry& entry);

  std::atomic<std::uint64_t> version_{0};
  mutable std::mutex mutex_;
  std::unordered_map<std::string, Entry> entries_;
};

}  // namespace usher::cluster::reports
