#include "cli/commands/scan/scan.h"

#include <algorithm>
#include <mutex>

#include <fmt/core.h>

#include "audit/drift.h"
#include "audit/exception_use.h"
#include "audit/fleet.h"
#include "audit/workloads.h"
#include "cli/inputs/cluster_flags.h"
#include "cli/output/formats.h"
#include "engine/report/stored.h"
#include "engine/run/loader.h"
#include "io/console.h"
#include "io/escape.h"
#include "io/files.h"
#include "offline/policy_files.h"

namespace usher::cli {
namespace {

using Policies = std::vector<std::shared_ptr<const Policy>>;

constexpr CompileOptions kAsStored{.in_cluster = true};

struct ScanFlags {
  std::vector<std::string> policies;
  std::vector<std::string> exceptions;
  audit::ClusterOptions clusters;
  std::string format;
  std::vector<std::string> outputs;
  bool audit_warn = false;
};

// One run over a fleet.
class Scan {
 public:
  Scan(const ScanFlags& options, offline::PolicyFiles files, std::vector<std::string> contexts)
      : survey(contexts),
        options_(options),
        files_(std::move(files)),
        contexts_(std::move(contexts)),
        installed_(contexts_.size()) {}

  void run() {
    const std::vector<audit::Gap> gaps =
        visit_fleet(options_.clusters, contexts_, std::bind_front(&Scan::scan_cluster, this));
    survey.not_checked.insert(gaps.begin(), gaps.end());
    std::erase_if(installed_, [](const audit::Installed& each) { return each.cluster.empty(); });
    survey.drift = find_drift(installed_, files_.policies);
    survey.sort();
  }

  audit::Survey survey;

 private:
  bool uses_files() const { return !options_.policies.empty(); }

  void scan_cluster(std::size_t index, audit::RemoteCluster& remote,
                    std::atomic<std::size_t>& objects) {
    const std::string& name = contexts_[index];
    // Trying files on one cluster asks nothing about what is installed there.
    if (!uses_files() || contexts_.size() > 1) {
      auto stored = remote.policies();
      if (stored) {
        if (const Result<void> told = remote.check_enforcement(*stored); !told)
          remote.not_checked.push_back(
              {name, "whether its policies are enforced", told.error().message});
        installed_[index] = {name, *std::move(stored)};
      } else if (uses_files()) {
        leave_out({name, "drift", stored.error().message});
      } else {
        return remote.not_checked.push_back({name, "its policies", stored.error().message});
      }
    }
    const Policies policies =
        uses_files() ? files_.policies : own_policies(installed_[index], remote);
    note_unscanned_rules(policies, name, remote.lookup());

    auto exceptions = files_.exceptions;
    if (const auto stored = remote.exceptions()) {
      exceptions.insert(exceptions.end(), stored->begin(), stored->end());
    } else {
      leave_out({name, "its PolicyExceptions", stored.error().message});
    }
    const report::StoredJudge judge(policies, exceptions);
    audit::ExceptionUse use(policies, exceptions);
    if (judge.rules().empty()) {
      note_idle(use.idle(name, {.complete = false}));
      return remote.not_checked.push_back({name, "its resources",
                                           uses_files()
                                               ? "no given rule validates stored objects"
                                               : "none of its policies validates stored objects; "
                                                 "give policy files to scan it with"});
    }
    Environment environment = remote.environment();
    environment.occasion = Occasion::kAudit;
    Arena arena(std::size_t{64} << 10);
    remote.for_each_object(judge.rules(), [&](Value object) {
      if (audit::is_dead_replica_set(object)) return;
      arena.reset();
      const RuleResults results = judge.judge(object, environment, arena);
      ++objects;
      use.note(results);
      const std::scoped_lock lock(mutex_);
      survey.add(index, object, results, {}, options_.audit_warn);
    });
    note_idle(use.idle(name, {.complete = remote.not_checked.empty(),
                              .has_every_policy = !uses_files(),
                              .namespaces = options_.clusters.namespaces}));
  }

  void note_idle(const std::vector<audit::IdleException>& idle) {
    const std::scoped_lock lock(mutex_);
    survey.idle_exceptions.insert(idle.begin(), idle.end());
  }

  Policies own_policies(const audit::Installed& installed, audit::RemoteCluster& remote) {
    Policies policies;
    for (const audit::StoredPolicy& stored : installed.policies) policies.push_back(stored.policy);
    const auto native = remote.admission_policies();
    if (!native) leave_out({installed.cluster, "its admission policies", native.error().message});
    for (const auto& unit : native.value_or(Units())) policies.push_back(unit->policy);
    std::erase_if(policies, [&](const auto& policy) {
      if (policy->fault)
        remote.not_checked.push_back(
            {installed.cluster, policy->where().file, to_string(*policy->fault)});
      return policy->fault.has_value();
    });
    return policies;
  }

  void note_unscanned_rules(const Policies& policies, const std::string& cluster,
                            const Lookup& lookup) {
    const auto is_served = [&](const Interest& interest) {
      return std::ranges::any_of(lookup.resources(interest.kind),
                                 [&](const auto& resource) { return interest.includes(resource); });
    };
    for (const auto& policy : policies) {
      for (const Rule& rule : policy->rules) {
        if (rule.type != RuleType::kValidate || rule.is_autogen()) continue;
        const std::string why(report::why_not_scanned(*policy, rule));
        if (!why.empty()) {
          leave_out({uses_files() ? "" : cluster, audit::describe_rule(*policy, rule), why});
        } else if (std::ranges::none_of(rule.interests, is_served)) {
          leave_out({cluster, audit::describe_rule(*policy, rule),
                     "the cluster serves none of its kinds"});
        }
      }
    }
  }

  void leave_out(audit::Gap gap) {
    const std::scoped_lock lock(mutex_);
    survey.left_out.insert(std::move(gap));
  }

  const ScanFlags& options_;
  const offline::PolicyFiles files_;
  const std::vector<std::string> contexts_;
  std::vector<audit::Installed> installed_;  // with no name where they could not be read
  std::mutex mutex_;                         // guards `survey`
};

Result<int> scan(const ScanFlags& options) {
  USHER_CHECK(check_exception_flags(options.clusters.exception_namespaces));
  USHER_TRY(const OutputFormat chosen,
            format_named(options.format.empty() ? "table" : options.format));
  if (!options.format.empty() && options.outputs.size() > 1) {
    return fail("with several --output files, their names choose the formats: drop --format");
  }
  std::vector<OutputFormat> formats;
  for (const std::string& path : options.outputs) {
    USHER_TRY(formats.emplace_back(), options.format.empty() ? format_for_file(path) : chosen);
    // So that a long scan does not end in finding that it cannot be saved.
    USHER_CHECK(write_file(path, "", Existing::kAppend));
  }
  USHER_TRY(offline::PolicyFiles files, offline::load_policies(options.policies, kAsStored));
  USHER_CHECK(add_exceptions(options.exceptions, files));
  print_diagnostics(files);
  if (!options.policies.empty() && files.policies.empty()) return fail("no policy was found");
  USHER_TRY(std::vector<std::string> contexts, options.clusters.chosen_contexts());

  Scan fleet(options, std::move(files), std::move(contexts));
  fleet.run();
  const audit::Survey& survey = fleet.survey;
  for (std::size_t i = 0; i < formats.size(); ++i) {
    USHER_CHECK(write_survey(survey, formats[i], options.outputs[i]));
  }
  if (formats.empty()) chosen(survey, print);
  if (!formats.empty()) write_summary(survey, print);
  if (formats.empty() && chosen != write_table) {
    for (const audit::Gap& gap : survey.not_checked) {
      print_warning({.message = "not checked: " + for_terminal(gap.describe())});
    }
  }
  if (!survey.not_checked.empty()) return 2;
  if (survey.resources.empty()) print_warning({.message = "no rule matched any resource"});
  const audit::Counts counts = survey.counts();
  return counts[audit::Verdict::kFail] + counts[audit::Verdict::kError] + survey.drift.size() > 0
             ? 1
             : 0;
}

}  // namespace

Command scan_command() {
  auto options = std::make_shared<ScanFlags>();
  std::vector<Flag> flags = cluster_flags(options->clusters);
  flags.insert(flags.end(),
               {
                   {"-e,--exception,--exceptions", &options->exceptions, "PATH",
                    "More PolicyExceptions to honour"},
                   {"--format,--output-format", &options->format, "FORMAT", kFormatNames},
                   {"-o,--output", &options->outputs, "FILE",
                    "Write the results here, in the format that the name suggests, and print a "
                    "summary. Repeat it for several formats"},
                   {"--audit-warn", &options->audit_warn, "",
                    "Count the failures of Audit rules as warnings"},
               });
  return {.name = "scan",
          .summary = "Check what is running, in one cluster or a fleet",
          .details = R"(
It only reads, and needs nothing installed. POLICY is a file or a directory; with none, each cluster
is checked by its own policies. Across clusters it also shows where a policy is missing, different
or not Ready. It lists the PolicyExceptions that have expired, and those that nothing uses.

The exit status is 2 when a cluster or a kind could not be checked. Otherwise it is 1 after a
failure, an error or drift, and when an input does not load.)",
          .flags = std::move(flags),
          .arguments = {&options->policies, "[POLICY...]"},
          .examples = R"(
  usher scan policies/                          the current context, by these policies
  usher scan --all-contexts -o fleet.html       every cluster, by its own policies
  usher scan policies/ --context prod -n shop --format json)",
          .run = [options] { return scan(*options); }};
}

}  // namespace usher::cli
