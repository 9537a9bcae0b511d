#include "cli/commands/apply/apply.h"

#include <fmt/core.h>

#include "cli/commands/apply/apply_cluster.h"
#include "cli/commands/apply/apply_output.h"
#include "cli/inputs/scenario_flags.h"
#include "cli/output/formats.h"
#include "io/console.h"
#include "io/escape.h"
#include "offline/manifests.h"

namespace usher::cli {
namespace {

struct ApplyFlags : ScenarioOptions, OutputOptions {
  audit::ClusterOptions clusters;
  bool cluster = false;
  int warn_exit_code = 0;
  bool warn_no_pass = false;
  bool unused_switch = false;
  std::string unused_value;
};

Result<void> check_options(const ApplyFlags& options) {
  if (options.policies.empty() && !options.cluster)
    return fail("apply needs POLICY..., or --cluster to use a cluster's own");
  if (options.resources.empty() && options.payloads.empty() && !options.cluster) {
    return fail("apply needs resources: add --resource PATH, or --cluster");
  }
  if (!options.cluster &&
      !(options.clusters.kubeconfig.empty() && options.clusters.contexts.empty())) {
    return fail("--kubeconfig and --context need --cluster");
  }
  if (!options.cluster && !options.clusters.allowed_hosts.empty())
    return fail("--allow-host needs --cluster");
  if (options.cluster && !(options.cluster_resources.empty() && options.targets.empty())) {
    return fail("--cluster goes with no --cluster-resources or --target-resource");
  }
  if (!options.format.empty()) {
    USHER_CHECK(format_named(options.format));
    if (options.report || options.table || options.objects_only || options.generate_exceptions) {
      return fail(
          "--format goes with none of --policy-report, --table, --stdin and --generate-exceptions");
    }
  }
  if (options.report_format != "yaml" && options.report_format != "json") {
    return fail(
        fmt::format("--output-format takes yaml or json, not \"{}\"; --format has the others",
                    options.report_format));
  }
  return {};
}

std::size_t count_rules(const offline::PolicyFiles& files) {
  std::size_t rules = 0;
  for (const auto& policy : files.policies)
    rules += static_cast<std::size_t>(std::ranges::count(policy->rules, false, &Rule::pins_images));
  return rules;
}

std::string banner(const offline::Scenario& scenario, std::size_t resources) {
  const std::size_t exceptions = scenario.policies.exceptions.size();
  return fmt::format("\nApplying {} policy rule(s) to {} resource(s){}...\n",
                     count_rules(scenario.policies), resources,
                     exceptions == 0 ? "" : fmt::format(" with {} exception(s)", exceptions));
}

std::string skipped_policies(const std::vector<offline::InvalidPolicy>& invalid) {
  if (invalid.empty()) return {};
  const std::string rule = std::string(70, '-') + "\n";
  std::string out =
      rule + "Policies Skipped (as required variables are not provided by the user):\n";
  int number = 0;
  for (const offline::InvalidPolicy& policy : invalid)
    out += fmt::format("{}. {}\n", ++number, policy.name);
  return out + rule;
}

Result<AttachedCluster> use_cluster(ApplyFlags& options, std::span<const std::string> names,
                                    offline::Scenario& scenario) {
  options.clusters.registry = options.trust;
  if (!options.ns.empty()) options.clusters.namespaces = {options.ns};
  USHER_TRY(AttachedCluster cluster, attach_cluster(options.clusters, scenario));
  const bool reads_objects = options.resources.empty() || !names.empty();
  if (options.policies.empty()) {
    USHER_CHECK(take_own_policies(cluster, options.clusters, scenario));
    if (!reads_objects) make_destination(cluster, scenario);
  }
  if (reads_objects) read_objects(cluster, names, scenario);
  return cluster;
}

// In batches if it can be, and otherwise with all the resources in memory.
Result<offline::Evaluated> evaluate_for(const ApplyFlags& options, bool is_deferred,
                                        offline::Scenario& scenario, ApplyOutput& output) {
  if (is_deferred) {
    if (auto evaluated = evaluate_in_batches(scenario, options.resources, output))
      return *std::move(evaluated);
    output.restart();
    USHER_TRY(scenario.resources, offline::load_manifests(options.resources));
  }
  offline::Findings findings = evaluate(scenario);
  output.hear(findings)();
  return offline::Evaluated{scenario.resources.size() + scenario.payloads.size(),
                            std::move(findings.gaps)};
}

Result<int> apply(ApplyFlags options) {
  USHER_CHECK(check_options(options));
  USHER_TRY(ExceptionWriter exceptions, ExceptionWriter::lasting(options.exception_ttl));
  std::vector<std::string> names;
  if (options.cluster) names = take_object_names(options.resources);
  const bool is_deferred = !options.cluster && !options.exceptions_with_resources;
  USHER_TRY(offline::Scenario scenario, load_scenario(options, is_deferred));
  AttachedCluster cluster;
  if (options.cluster) {
    USHER_TRY(cluster, use_cluster(options, names, scenario));
  }
  ApplyOutput output(options, std::move(exceptions), cluster.name,
                     options.ns.empty() ? scenario.default_namespace : "");
  USHER_TRY(offline::Evaluated run, evaluate_for(options, is_deferred, scenario, output));
  std::ranges::for_each(run.passed_over, print_warning);
  if (!options.policies.empty()) print_diagnostics(scenario.policies);

  const std::vector<offline::InvalidPolicy>& invalid = scenario.policies.invalid;
  const Tally& tally = output.tally() += {.error = static_cast<int>(invalid.size())};
  std::vector<Diagnostic>& gaps = run.gaps;
  if (count_rules(scenario.policies) == 0 && invalid.empty())
    gaps.push_back({.message = "no policy rules were found, so nothing was checked"});
  if (run.resources == 0 && (!options.cluster || scenario.destination))
    gaps.push_back({.message = "no resources were found, so nothing was checked"});
  if (!options.format.empty()) {
    std::set<audit::Gap>& not_checked = output.survey().not_checked;
    for (const offline::InvalidPolicy& policy : invalid)
      not_checked.insert({cluster.name, "policy " + policy.name, to_string(policy.fault)});
    if (cluster.remote)
      not_checked.insert(cluster.remote->not_checked.begin(), cluster.remote->not_checked.end());
    for (const Diagnostic& gap : gaps)
      not_checked.insert(
          {cluster.name, gap.where.file.empty() ? "the input" : to_string(gap.where), gap.message});
  }
  USHER_CHECK(output.write());
  USHER_CHECK(output.show(banner(scenario, run.resources), skipped_policies(invalid)));
  if (cluster.remote && !cluster.remote->not_checked.empty()) {
    for (const audit::Gap& gap : cluster.remote->not_checked) {
      print_error({.message = "not checked: " + for_terminal(gap.describe())});
    }
    return 1;
  }
  if (gaps.empty() && tally.total() == 0)
    print_warning({.message = "no rule matched any resource, so nothing was checked"});
  if (report_gaps(gaps, options.lenient)) return 1;
  if (tally.fail > 0 || tally.error > 0) return 1;
  return tally.warn > 0 || (options.warn_no_pass && tally.pass == 0) ? options.warn_exit_code : 0;
}

std::vector<Flag> flags_of(ApplyFlags& o) {
  std::vector<Flag> flags = o.flags();
  const std::vector<Flag> own = {
      {"-c,--cluster", &o.cluster, "",
       "Check a cluster's resources, and answer lookups from it. --resource then gives the names "
       "of objects, or files to check in their place"},
      {"--kubeconfig", &o.clusters.kubeconfig, "FILE", "With --cluster: in place of $KUBECONFIG"},
      {"--context", &o.clusters.contexts, "NAME", "With --cluster: in place of the current one"},
      {"--allow-host", &o.clusters.allowed_hosts, "HOST[:PORT]",
       "With --cluster: let a policy reach this service"},
      {"--format", &o.format, "FORMAT", std::string("Print only the results, as ") + kFormatNames},
      {"-p,--policy-report", &o.report, "", "Print only policy reports"},
      {"--output-format", &o.report_format, "yaml|json", "For reports"},
      {"-t,--table", &o.table, "", "Print every result in a table"},
      {"--detailed-results", &o.detailed, "", "Add each result's message to the table"},
      {"--remove-color", &o.remove_colour, "", "Use no colour, even on a terminal"},
      {"-i,--stdin", &o.objects_only, "",
       "Print only the resources, mutated, and what they generate: YAML for kubectl"},
      {"-o,--output", &o.output, "PATH",
       "Write mutated and generated objects to a directory, or to one file if PATH ends in .yaml"},
      {"--generate-exceptions", &o.generate_exceptions, "",
       "Print only a PolicyException for each failure"},
      ExceptionWriter::ttl_flag(o.exception_ttl),

      {"--audit-warn", &o.audit_warn, "", "Count the failures of Audit rules as warnings"},
      {"--warn-exit-code", &o.warn_exit_code, "N", "Exit with N after warnings, if nothing failed"},
      {"--warn-no-pass", &o.warn_no_pass, "", "Exit with that N also when nothing passed"},
      // These change nothing offline, and pipelines pass them.
      {"--continue-on-fail,--continue-on-error,--show-performance,--cluster-wide-resources",
       &o.unused_switch},
      {"--exceptions-with-policies", &o.unused_switch},  // they always count
      {"-v,--v,--batch-size,--concurrent", &o.unused_value},
  };
  flags.insert(flags.end(), own.begin(), own.end());
  return flags;
}

}  // namespace

Command apply_command() {
  auto options = std::make_shared<ApplyFlags>();
  return {.name = "apply",
          .summary = "Run policies on manifests, or on a cluster's resources",
          .details = R"(
POLICY is a file, a directory, or - for standard input. Each resource is presented as a CREATE
request: mutate rules run first, then validate rules, then generate rules, and what those make meets
the mutate and validate rules too. With --cluster and no POLICY, the cluster's own policies and
exceptions judge the files, each as an update if the cluster has its object.

The exit status is 1 when a rule fails or gives an error, an input does not load, or something
could not be checked.)",
          .flags = flags_of(*options),
          .refused_flags = {{"-b,--git-branch,--username,--password",
                             "usher reads no git URL; clone it first"}},
          .arguments = {&options->policies, "[POLICY...]"},
          .examples = R"(
  usher apply policies/ -r deployment.yaml
  usher apply policies/ -r ingress.yaml --cluster-resources cluster/
  usher apply --cluster -r web.yaml
  usher apply policies/ -r manifests/ --format sarif > usher.sarif
  kustomize build . | usher apply policies/ -r - --policy-report --output-format json
  usher apply policies/ -r app.yaml --stdin > mutated.yaml && kubectl apply -f mutated.yaml)",
          .run = [options] { return apply(*options); }};
}

}  // namespace usher::cli
