#include "cluster/controllers/reports/scanner.h"

#include <unordered_set>

#include <fmt/core.h>

#include "cluster/controllers/config/policy_resources.h"
#include "cluster/controllers/reports/auditor.h"
#include "cluster/controllers/reports/follower.h"
#include "engine/report/row.h"
#include "engine/value/build.h"
#include "telemetry/metrics.h"

namespace usher::cluster::reports {
namespace {

using namespace std::chrono_literals;
using Seen = Follower::Seen;
using Digests = std::unordered_map<std::string, std::uint64_t>;  // by uid
using Uids = std::unordered_set<std::size_t>;                    // as hashes, which are smaller

constexpr int kPageSize = 250;
constexpr const char* kCountFailing = "health";
constexpr std::string_view kNamespaceChore = "namespace ";
constexpr std::string_view kDeletedChore = "deleted ";
// It misses a deletion that comes before it has heard of the kind's version.
constexpr auto kTimeForGarbageCollector = 30s;

metrics::Family<metrics::Counter> passes("usher_scan_passes_total",
                                         "Background passes over all objects of one kind.",
                                         {"kind"});
metrics::Family<metrics::Gauge> unreadable(
    "usher_scan_unreadable_kinds",
    "Kinds that the background scan needs, and cannot list or watch.");

std::size_t hash_of(std::string_view uid) { return std::hash<std::string_view>()(uid); }

class Scanner {
 public:
  Scanner(Shared& shared, const std::stop_token& term)
      : shared_(shared), api_(shared.cluster.api.with_stop(term)), auditor_(shared, api_) {}
  Scanner(const Scanner&) = delete;
  Scanner& operator=(const Scanner&) = delete;

  ~Scanner() {
    shared_.scanning = false;
    followed_.clear();
    reports_.clear();
    shared_.index.clear();
    unreadable.with().set(0);
  }

  void run() {
    follow_reports(false);
    follow_reports(true);
    const auto namespaces = shared_.cluster.caches.watch(
        {.resource = cluster_resource("v1", "Namespace", "namespaces"), .keep = Keep::kMetadata});
    const Subscription on_labels = namespaces->subscribe([this](const Change& change) {
      const Value before = change.before.value();
      const Value after = change.after.value();
      if (before.is_null() || after.is_null()) return;
      if (kube::labels_of(before) != kube::labels_of(after) ||
          kube::annotations_of(before) != kube::annotations_of(after)) {
        shared_.chores.add(fmt::format("{}{}", kNamespaceChore, kube::name_of(after)));
      }
    });
    const Subscription on_kinds =
        shared_.cluster.discovery.subscribe([this] { shared_.chores.add(Shared::kReplan); });
    shared_.chores.add(kCountFailing);
    shared_.chores.add_after(Shared::kRescan, shared_.options.scan_interval);
    shared_.chores.run(api_.stop_token(), 1, [this](const std::string& key) { return work(key); });
  }

 private:
  struct Followed {
    std::vector<const void*> inputs;
    std::unique_ptr<Follower> follower;
  };

  Result<void> work(const std::string& key) {
    if (key == Shared::kReplan) {
      replan();
    } else if (key == Shared::kRescan) {
      shared_.chores.add_after(key, shared_.options.scan_interval);
      if (plan_) queue_outdated();
      auditor_.forget();
      for (const auto& [name, followed] : followed_) followed.follower->relist();
    } else if (key == kCountFailing) {
      shared_.chores.add_after(key, 2s);
      std::int64_t count = 0;
      for (const auto& follower : reports_) count += follower->failing() ? 1 : 0;
      for (const auto& [name, followed] : followed_) count += followed.follower->failing() ? 1 : 0;
      unreadable.with().set(count);
      if (plan_) {
        auditor_.step(plan_, std::bind_front(&Scanner::pass_over, this));
        follow_watched_lists();
      }
    } else if (key.starts_with(kDeletedChore)) {
      const std::string subject = key.substr(kDeletedChore.size());
      if (shared_.index.has(Subject::from_key(subject).uid)) shared_.subjects.add(subject);
    } else {
      return rescan_namespace(key.substr(kNamespaceChore.size()));
    }
    return {};
  }

  static std::string key_for(const Resource& resource) {
    return resource.gvk().api_version() + "/" + resource.plural;
  }

  Auditor::Pass pass_over(const Resource& target) const {
    const Follower& follower = *followed_.at(key_for(target)).follower;
    return follower.failing()      ? Auditor::Pass::kRefused
           : follower.has_listed() ? Auditor::Pass::kDone
                                   : Auditor::Pass::kUnderWay;
  }

  // One object's change may change the results of others. The larger the cluster, the rarer the
  // pass.
  void follow_watched_lists() {
    const std::uint64_t changes = shared_.lookup.watched_lists().changes();
    if (Clock::now() < next_pass_for_watched_ || shared_.subjects.size() > kPageSize ||
        std::exchange(watched_changes_, changes) == changes)
      return;
    next_pass_for_watched_ = Clock::now() + 10s + 20ms * static_cast<int>(shared_.index.size());
    for (const Resource& target : plan_->targets) {
      if (std::ranges::any_of(plan_->judge.rules(), [&](const Rule* rule) {
            return std::ranges::any_of(rule->facts.needs, is_watch) &&
                   report::sees_creation(*rule, target);
          }))
        followed_.at(key_for(target)).follower->relist();
    }
  }

  void follow_reports(bool namespaced) {
    std::atomic<bool>& loaded = namespaced ? reports_loaded_ : cluster_reports_loaded_;
    const auto on_object = [this](Seen seen, Value stored) {
      const bool news = seen == Seen::kDeleted
                            ? shared_.index.erase(std::string(kube::name_of(stored)))
                            : shared_.index.put(stored);
      if (news && shared_.scanning) shared_.subjects.add(Subject::of_scope(stored["scope"]).key());
    };
    const auto after_list = [this, namespaced, &loaded] {
      for (const Subject& gone : shared_.index.end_list(namespaced)) {
        shared_.subjects.add(gone.key());
      }
      loaded = true;
      shared_.chores.add(Shared::kReplan);
    };
    reports_.push_back(std::make_unique<Follower>(
        api_, report_resource(namespaced),
        ListOptions{.label_selector = fmt::format("{}={}", report::kManagerLabel, report::kManager),
                    .page_size = kPageSize},
        Follower::Handlers{on_object, [this, namespaced] { shared_.index.begin_list(namespaced); },
                           after_list}));
  }

  void replan() {
    const std::shared_ptr<const Plan> plan = shared_.plan();
    if (!plan || plan == plan_ || !reports_loaded_ || !cluster_reports_loaded_) return;
    shared_.scanning = true;
    std::map<std::string, Followed> next;
    for (const Resource& resource : plan->targets) {
      const std::string name = key_for(resource);
      Followed& followed = next[name] = std::move(followed_[name]);
      std::vector<const void*> inputs = plan->inputs_of(resource);
      if (!followed.follower) {
        followed.follower = follow(resource);
      } else if (inputs != followed.inputs) {
        followed.follower->relist();
      }
      followed.inputs = std::move(inputs);
    }
    followed_ = std::move(next);
    // Only now, so that no new rule had the address of an old one.
    plan_ = plan;
    queue_outdated();
  }

  void queue_outdated() {
    for (const Subject& subject : shared_.index.outdated(*plan_)) {
      shared_.subjects.add(subject.key());
    }
  }

  std::unique_ptr<Follower> follow(const Resource& resource) {
    auto digests = std::make_shared<Digests>();
    auto listed = std::make_shared<Uids>();
    const auto on_object = [this, digests, listed](Seen seen, Value object) {
      if (seen == Seen::kListed) listed->insert(hash_of(kube::uid_of(object)));
      if (seen != Seen::kDeleted) return consider(object, seen == Seen::kChanged, *digests);
      const Subject subject = Subject::of(object);
      digests->erase(subject.uid);
      shared_.chores.add_after(fmt::format("{}{}", kDeletedChore, subject.key()),
                               kTimeForGarbageCollector);
    };
    const auto before_list = [digests, listed] {
      digests->clear();
      listed->clear();
    };
    // No watch tells of a deletion before the list, and the garbage collector may miss it too.
    const auto after_list = [this, resource, listed] {
      const Uids present = std::exchange(*listed, {});
      const auto is_present = [&](const std::string& uid) {
        return present.contains(hash_of(uid));
      };
      for (const Subject& gone : shared_.index.missing(resource.gvk(), is_present))
        shared_.subjects.add(gone.key());
      passes.with({resource.kind}).add();
    };
    return std::make_unique<Follower>(api_, resource, ListOptions{.page_size = kPageSize},
                                      Follower::Handlers{on_object, before_list, after_list});
  }

  Result<void> rescan_namespace(const std::string& ns) {
    if (!plan_ || !plan_->reads_namespaces) return {};
    for (const Resource& resource : plan_->targets) {
      if (!resource.namespaced) continue;
      Digests none;
      const auto listed = api_.for_each(resource, {.ns = ns, .page_size = kPageSize},
                                        [&](Value object) { consider(object, true, none); });
      if (!listed && listed.error().transient()) return fail(listed.error().message);
    }
    return {};
  }

  void consider(Value object, bool urgent, Digests& digests) {
    const Subject subject = Subject::of(object);
    if (!needs_work(object, subject, digests)) return;
    if (urgent) return shared_.queue_first(subject);
    shared_.subjects.add(subject.key());
  }

  bool needs_work(Value object, const Subject& subject, Digests& digests) const {
    const std::shared_ptr<const Plan> plan = shared_.plan();
    const Environment environment = shared_.environment(shared_.lookup);
    Arena arena(std::size_t{32} << 10);
    // Rules that may wait are left to the workers, so that a watch is never held up, and a change
    // of status alone is not worth their calls.
    if (plan->judge.may_block(object, environment, arena)) {
      const std::uint64_t digest = digest_of(object);
      return std::exchange(digests[subject.uid], digest) != digest;
    }
    digests.erase(subject.uid);
    if (shared_.is_visited(subject.ref)) return true;
    ArrayBuilder rows(arena);
    for (const RuleResult& result : plan->judge.judge(object, environment, arena)) {
      rows.push(report::row_of(result, arena));
    }
    return !shared_.index.agrees(subject.uid, marks_of(rows.view()), *plan);
  }

  Shared& shared_;
  const Api api_;
  Auditor auditor_;
  std::uint64_t watched_changes_ = 0;  // that the last pass for them saw
  Clock::time_point next_pass_for_watched_;
  std::atomic<bool> reports_loaded_{false};
  std::atomic<bool> cluster_reports_loaded_{false};
  std::vector<std::unique_ptr<Follower>> reports_;
  std::shared_ptr<const Plan> plan_;  // that `followed_` is for
  std::map<std::string, Followed> followed_;
};

}  // namespace

void scan(Shared& shared, const std::stop_token& term) { Scanner(shared, term).run(); }

}  // namespace usher::cluster::reports
