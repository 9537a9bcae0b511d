#include "cluster/controllers/reports/index.h"

#include <algorithm>

namespace usher::cluster::reports {
namespace {

metrics::Family<metrics::Gauge> results("usher_report_results",
                                        "Results in the stored reports. Only the leader counts.",
                                        {"policy", "result"});

// The garbage collector cannot follow an owner in a version that is no longer served.
bool is_served(const kube::ObjectRef& subject, const Plan& plan) {
  const auto kind = kube::GroupVersionKind::of(subject.api_version, subject.kind);
  const Resource* target = plan.target_for(kind);
  return (target != nullptr && target->gvk() == kind) ||
         plan.catalog->find(subject.api_version, subject.kind);
}

}  // namespace

void Index::uncount(const Entry& entry) {
  ++version_;
  for (metrics::Gauge* gauge : entry.counted_in) gauge->add(-1);
}

bool Index::put(Value report) {
  Subject subject = Subject::of_scope(report["scope"]);
  // Anything else with our label is not a report on one object, and is not ours.
  if (subject.uid != kube::name_of(report) || subject.ref.ns != kube::namespace_of(report)) {
    return false;
  }
  const auto rows = report["results"].items();
  Entry entry{.subject = std::move(subject.ref),
              .rows = marks_of(rows),
              .whole = !rows.empty() && report["metadata"]["ownerReferences"].size() > 0};
  entry.counted_in.reserve(rows.size());
  for (const Value row : rows) {
    entry.counted_in.push_back(
        &results.with({row["policy"].as_string(), row["result"].as_string()}));
    entry.counted_in.back()->add(1);
    if (const auto rule = audited_rule_of(row))
      entry.faults.push_back({*rule, RowMark::of(row).content});
  }
  const std::scoped_lock lock(mutex_);
  const auto [place, added] = entries_.try_emplace(subject.uid);
  Entry& known = place->second;
  const bool news = added || known.rows != entry.rows || known.whole != entry.whole;
  uncount(known);
  known = std::move(entry);
  return news;
}

bool Index::erase(const std::string& uid) {
  const std::scoped_lock lock(mutex_);
  const auto gone = entries_.extract(uid);
  if (gone) uncount(gone.mapped());
  return !gone.empty();
}

void Index::clear() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [uid, entry] : entries_) uncount(entry);
  entries_.clear();
}

void Index::begin_list(bool namespaced) {
  const std::scoped_lock lock(mutex_);
  for (auto& [uid, entry] : entries_) {
    if (entry.subject.ns.empty() != namespaced) entry.listed = false;
  }
}

std::vector<Subject> Index::end_list(bool namespaced) {
  std::vector<Subject> gone;
  const std::scoped_lock lock(mutex_);
  std::erase_if(entries_, [&](const auto& item) {
    const auto& [uid, entry] = item;
    if (entry.listed || entry.subject.ns.empty() == namespaced) return false;
    gone.push_back({entry.subject, uid});
    uncount(entry);
    return true;
  });
  return gone;
}

bool Index::has(const std::string& uid) const {
  const std::scoped_lock lock(mutex_);
  return entries_.contains(uid);
}

bool Index::agrees(const std::string& uid, const std::vector<RowMark>& scanned,
                   const Plan& plan) const {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(uid);
  if (found == entries_.end()) return scanned.empty();
  std::vector<RowMark> rows = found->second.rows;
  std::erase_if(rows, [&](RowMark row) { return plan.is_kept(row.origin); });
  return found->second.whole && rows == scanned && is_served(found->second.subject, plan);
}

std::size_t Index::size() const {
  const std::scoped_lock lock(mutex_);
  return entries_.size();
}

std::unordered_map<std::uint64_t, Index::Tally> Index::tallies(std::size_t most_reports) const {
  std::unordered_map<std::uint64_t, Tally> all;
  const std::scoped_lock lock(mutex_);
  for (const auto& [uid, entry] : entries_) {
    for (const RowMark fault : entry.faults) {
      auto& [total, first] = all[fault.origin];
      ++total;
      if (first.size() == most_reports && first.rbegin()->first.first < entry.subject) continue;
      first[{entry.subject, uid}] += fault.content;
      if (first.size() > most_reports) first.erase(std::prev(first.end()));
    }
  }
  return all;
}

std::vector<Subject> Index::outdated(const Plan& plan) const {
  std::vector<Subject> subjects;
  const std::scoped_lock lock(mutex_);
  for (const auto& [uid, entry] : entries_) {
    const auto kind = kube::GroupVersionKind::of(entry.subject.api_version, entry.subject.kind);
    const bool is_target = plan.target_for(kind) != nullptr;
    const bool explained = std::ranges::all_of(entry.rows, [&](RowMark row) {
      return plan.is_kept(row.origin) || (is_target && plan.is_scanned(row.origin));
    });
    if (!explained || !entry.whole || !is_served(entry.subject, plan))
      subjects.push_back({entry.subject, uid});
  }
  return subjects;
}

std::vector<Subject> Index::missing(kube::GroupVersionKind kind,
                                    const std::function<bool(const std::string&)>& listed) const {
  std::vector<Subject> subjects;
  const std::scoped_lock lock(mutex_);
  for (const auto& [uid, entry] : entries_) {
    const kube::ObjectRef& ref = entry.subject;
    if (ref.kind == kind.kind &&
        kube::GroupVersionKind::of(ref.api_version, ref.kind).group == kind.group && !listed(uid))
      subjects.push_back({ref, uid});
  }
  return subjects;
}

}  // namespace usher::cluster::reports
