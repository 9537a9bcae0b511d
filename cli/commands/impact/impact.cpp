#include "cli/commands/impact/impact.h"

#include <mutex>

#include <fmt/core.h>

#include "audit/fleet.h"
#include "audit/workloads.h"
#include "cli/commands/impact/impact_output.h"
#include "cli/inputs/cluster_flags.h"
#include "cli/output/exceptions.h"
#include "engine/kube/wildcard.h"
#include "engine/run/key_index.h"
#include "io/console.h"
#include "io/escape.h"
#include "offline/as_sent.h"
#include "offline/gaps.h"
#include "offline/manifests.h"
#include "offline/scenario_cluster.h"

namespace usher::cli {
namespace {

struct ImpactFlags {
  std::vector<std::string> sides;
  std::vector<std::string> resources;
  std::vector<std::string> cluster_resources;
  audit::ClusterOptions clusters;
  std::string format = "markdown";
  bool generate_exceptions = false;
  std::string exception_ttl;
};

Result<void> check_options(const ImpactFlags& options) {
  if (options.sides.size() != 2)
    return fail("impact takes two paths: the old policies, and the new");
  if (options.format != "markdown" && options.format != "json") {
    return fail(fmt::format("--format takes markdown or json, not \"{}\"", options.format));
  }
  if (options.generate_exceptions && options.format != "markdown")
    return fail("--generate-exceptions prints YAML, so it goes with no --format");
  const audit::ClusterOptions& clusters = options.clusters;
  if (options.resources.empty()) {
    if (!options.cluster_resources.empty()) return fail("--cluster-resources needs --resource");
  } else if (clusters.all_contexts || !clusters.contexts.empty() || !clusters.kubeconfig.empty()) {
    return fail("--resource compares manifests, so it goes with no --kubeconfig or context");
  } else if (clusters.namespaces.size() > 1) {
    return fail("with --resource, --namespace is the one for manifests that name none");
  }
  return {};
}

// Follows controllers as far as the manifests have them.
std::string owner_among(const offline::OfflineCluster& manifests, Value object) {
  std::string owner = fmt::format("{}/{}", object["kind"].as_string(), kube::shown_name_of(object));
  const std::string ns(kube::namespace_of(object));
  for (std::set<std::string> seen; seen.insert(owner).second;) {
    const Value reference = audit::controller_of(object);
    if (reference.is_null()) break;
    const kube::ObjectRef ref{std::string(reference["apiVersion"].as_string()),
                              std::string(reference["kind"].as_string()), ns,
                              std::string(reference["name"].as_string())};
    owner = ref.kind + "/" + ref.name;
    object = manifests.find(ref);
  }
  return owner;
}

Result<audit::Impact> on_manifests(const ImpactFlags& options, offline::PolicyFiles after,
                                   const audit::Comparison& comparison) {
  offline::Scenario scenario{.policies = std::move(after),
                             .has_cluster = !options.cluster_resources.empty(),
                             .is_one_release = true};
  scenario.policies.passed_over.clear();  // a side may well be empty
  USHER_TRY(scenario.resources, offline::load_manifests(options.resources));
  USHER_TRY(scenario.cluster, offline::load_cluster_manifests(options.cluster_resources));
  if (!options.clusters.namespaces.empty())
    scenario.default_namespace = options.clusters.namespaces[0];
  const std::vector<Node>& resources = scenario.resources;
  const std::string& default_namespace = scenario.default_namespace;
  offline::ScenarioCluster cluster(scenario);
  const offline::OfflineCluster manifests(resources, default_namespace);
  // The manifests stand for what is running, so each holds its unique keys against the others.
  ListedKeys keys(cluster.before());
  for (const Node& resource : resources) {
    Arena arena;
    const Value object =
        offline::as_sent(manifests.placed(resource.value(), default_namespace, arena), arena);
    keys.store(comparison.before(), object);
    keys.store(comparison.after(), object);
  }
  const Environment environment{.lookup = &cluster,
                                .ambient = {.now = std::chrono::system_clock::now()},
                                .key_holders = &keys};
  audit::Impact impact;
  for (const std::string& ns : options.clusters.exception_namespaces.central) {
    if (impact.exception_namespace.empty() && !kube::has_wildcard(ns))
      impact.exception_namespace = ns;
  }
  if (resources.empty()) impact.not_checked.insert({"", "manifests", "none was found"});
  for (const Node& resource : resources) {
    Arena arena;
    const Value object =
        offline::as_sent(manifests.placed(resource.value(), default_namespace, arena), arena);
    if (audit::is_dead_replica_set(object)) continue;
    ++impact.compared;
    const kube::ObjectRef ref = kube::ObjectRef::of(object);
    cluster.replace(ref, cluster.before().find(ref));
    const auto [effects, breaches] = comparison.compare(object, environment, arena);
    cluster.replace(ref, object);
    const std::set<std::string> unanswered = cluster.take_unanswered();
    for (const std::string& why : unanswered) impact.not_checked.insert({"", "a lookup", why});
    if (!unanswered.empty()) continue;
    impact.add({"", ref.ns, owner_among(manifests, object)}, object, effects);
    const auto find = std::bind_front(&offline::OfflineCluster::find, &manifests);
    if (options.generate_exceptions)
      impact.add_violator(audit::maker_of(object, find, arena), breaches);
  }
  for (const Diagnostic& gap : offline::find_gaps(scenario, cluster))
    impact.not_checked.insert({"", to_string(gap.where), gap.message});
  return impact;
}

Result<audit::Impact> on_clusters(const ImpactFlags& options, const offline::PolicyFiles& before,
                                  const offline::PolicyFiles& after) {
  USHER_TRY(const std::vector<std::string> contexts, options.clusters.chosen_contexts());
  if (options.generate_exceptions && contexts.size() > 1)
    return fail("--generate-exceptions writes one cluster's exceptions: give one --context");
  audit::Impact impact;
  std::mutex mutex;
  const auto work = [&](std::size_t index, audit::RemoteCluster& remote,
                        std::atomic<std::size_t>& objects) {
    auto exceptions = remote.exceptions();
    if (!exceptions) {
      remote.not_checked.push_back(
          {contexts[index], "its PolicyExceptions", exceptions.error().message});
      exceptions.emplace();
    }
    const audit::Comparison comparison(before, after, *exceptions);
    const Environment environment = remote.environment();
    Arena arena(std::size_t{64} << 10);
    const auto find = [&](const kube::ObjectRef& ref) {
      const Result<Value> found = remote.lookup().get(ref, {}, arena);
      if (!found && found.error().cause != Cause::kNotFound)
        remote.not_checked.push_back({contexts[index], "an owner", found.error().message});
      return found.value_or(Value());
    };
    if (options.generate_exceptions) impact.exception_namespace = remote.exception_namespace();
    remote.for_each_object(comparison.rules(), [&](Value object) {
      ++objects;
      if (remote.is_exempt(object) || audit::is_dead_replica_set(object)) return;
      arena.reset();
      const auto [effects, breaches] = comparison.compare(object, environment, arena);
      const audit::Impact::Owner owner{contexts[index], std::string(kube::namespace_of(object)),
                                       effects.empty() ? "" : remote.owner_of(object)};
      const std::scoped_lock lock(mutex);
      ++impact.compared;
      impact.add(owner, object, effects);
      if (options.generate_exceptions && !breaches.empty())
        impact.add_violator(audit::maker_of(object, find, arena), breaches);
    });
  };
  const std::vector<audit::Gap> gaps = visit_fleet(options.clusters, contexts, work);
  impact.not_checked.insert(gaps.begin(), gaps.end());
  return impact;
}

void print_exceptions(const audit::Impact& impact, ExceptionWriter& writer) {
  writer.ns = impact.exception_namespace;
  writer.states_expiry = true;
  const auto warn = [](const std::string& words) {
    print_warning({.message = for_terminal(words)});
  };
  for (const auto& [key, violator] : impact.violators) {
    const std::string text = writer.write(violator.breach, violator.identity.value());
    print_exactly(text);
    if (text.empty()) warn("no exception can be written for " + violator.breach.policy->name);
  }
  if (impact.violators.empty()) warn("nothing newly breaks a rule, so no exception is needed");
  for (const audit::Gap& gap : impact.not_checked) warn("not checked: " + gap.describe());
  for (const audit::Gap& gap : impact.left_out) warn("not compared: " + gap.describe());
}

Result<int> run_impact(const ImpactFlags& options) {
  USHER_CHECK(check_options(options));
  USHER_CHECK(check_exception_flags(options.clusters.exception_namespaces));
  USHER_TRY(ExceptionWriter writer, ExceptionWriter::lasting(options.exception_ttl));
  USHER_TRY(const offline::PolicyFiles before,
            offline::load_policies(std::span(options.sides).first(1)));
  USHER_TRY(const offline::PolicyFiles after,
            offline::load_policies(std::span(options.sides).last(1)));
  if (before.policies.empty() && after.policies.empty()) return fail("no policy was found");
  print_diagnostics(after);
  const audit::Comparison comparison(before, after);
  USHER_TRY(audit::Impact impact, options.resources.empty()
                                      ? on_clusters(options, before, after)
                                      : on_manifests(options, after, comparison));
  impact.left_out = comparison.left_out();
  if (options.generate_exceptions) {
    print_exceptions(impact, writer);
  } else {
    print(options.format == "json" ? impact_json(impact) : impact_markdown(impact));
  }
  if (!impact.not_checked.empty()) return 2;
  return impact.count(audit::Effect::kDenied) > 0 ? 1 : 0;
}

}  // namespace

Command impact_command() {
  auto options = std::make_shared<ImpactFlags>();
  std::vector<Flag> flags{
      {"-r,--resource,--resources", &options->resources, "PATH",
       "Compare on these manifests, and not on a cluster: a file, a directory, or -"},
      {"--cluster-resources", &options->cluster_resources, "PATH",
       "With --resource: manifests that stand in for what rules look up"},
      {"--format,--output-format", &options->format, "FORMAT", "markdown or json"},
      {"--generate-exceptions", &options->generate_exceptions, "",
       "Print only a PolicyException for each new violator, which covers the Pods that it makes"},
      ExceptionWriter::ttl_flag(options->exception_ttl)};
  std::ranges::move(cluster_flags(options->clusters), std::back_inserter(flags));
  return {.name = "impact",
          .summary = "Show what a change of policies would deny, allow, mutate or generate anew",
          .details = R"(
OLD and NEW are files or directories of policies and exceptions. Each resource is presented to both
as if it were created and deleted now, and each workload as if it were rolled out and scaled up.
Those that fare differently are listed by namespace and owner. A cluster is only read.

The exit status is 2 when a cluster or a kind could not be checked. Otherwise it is 1 when something
would newly be denied, and when an input does not load.)",
          .flags = std::move(flags),
          .arguments = {&options->sides, "OLD NEW", 2},
          .examples = R"(
  usher impact main/policies policies --context prod > comment.md
  usher impact old.yaml new.yaml -r manifests/ --format json
  usher impact audit.yaml enforce.yaml --generate-exceptions > exceptions.yaml)",
          .run = [options] { return run_impact(*options); }};
}

}  // namespace usher::cli
