#include "cli/commands/preflight/preflight.h"

#include <algorithm>
#include <map>
#include <memory>
#include <set>

#include <fmt/core.h>

#include "audit/connection.h"
#include "cli/commands/preflight/preflight_reports.h"
#include "cli/inputs/cluster_flags.h"
#include "cluster/controllers/cleanup/ttl.h"
#include "cluster/controllers/config/policy_resources.h"
#include "cluster/controllers/config/predecessors.h"
#include "cluster/controllers/policies/checks.h"
#include "engine/kube/object.h"
#include "engine/value/build.h"
#include "engine/value/text.h"
#include "io/console.h"

namespace usher::cli {
namespace {

using cluster::Access;

using cluster::cluster_resource;
using cluster::Resource;

constexpr std::string_view kRbac = "rbac.authorization.k8s.io/v1";

struct PreflightFlags {
  cluster::Install install;
  ExceptionNamespaces exception_namespaces;
  std::string kubeconfig;
  std::string context;
  bool compare_reports = false;
};

class Preflight {
 public:
  Preflight(cluster::Api api, std::shared_ptr<const cluster::Catalog> catalog,
            PreflightFlags options)
      : api_(std::move(api)), catalog_(std::move(catalog)), options_(std::move(options)) {}

  Result<int> run() {
    USHER_CHECK(read_install());
    USHER_CHECK(read_peers());
    for (const cluster::Catalog::Entry& entry : catalog_->entries()) {
      if (entry.preferred && entry.resource.subresource.empty() && entry.allows("list"))
        USHER_CHECK(holds_policies(entry.resource) ? review_all(entry.resource) : Result<void>());
    }
    review_ttl_labels();
    for (const Format* format : all_formats()) USHER_CHECK(review_predecessor(*format));
    if (account_.empty() && !needed_.empty()) {
      print(
          fmt::format("No install named \"{}\" was found, so rights were not checked. usher will "
                      "need to:\n  {}\n\n",
                      options_.install.name, join(needed_, "\n  ")));
    }
    print(fmt::format("{} checked: {} refused, {} with warnings, {} run unchanged.\n", checked_,
                      refused_, warned_, checked_ - refused_ - warned_));
    return refused_ > 0 ? 1 : 0;
  }

 private:
  static bool holds_policies(const Resource& resource) {
    const DocumentKind* kind = find_kind(resource.group, resource.kind);
    return kind != nullptr && kind->runner != DocumentKind::Runner::kApiServer;
  }

  // Null when there is no such object.
  Result<Document> find(const Resource& resource, std::string_view ns,
                        std::string_view name) const {
    auto found = api_.get(resource, ns, name);
    if (!found && found.error().not_found()) return Document();
    return to_result(std::move(found));
  }

  // usher's account, namespace and settings, where it is installed already.
  Result<void> read_install() {
    cluster::Install& install = options_.install;
    USHER_TRY(const Document binding,
              find(cluster_resource(kRbac, "ClusterRoleBinding", "clusterrolebindings"), "",
                   install.owner_role()));
    for (const Value subject : binding["subjects"].items()) {
      if (subject["kind"].as_string() != "ServiceAccount") continue;
      install.ns = subject["namespace"].as_string();
      account_ =
          fmt::format("system:serviceaccount:{}:{}", install.ns, subject["name"].as_string());
    }
    if (options_.exception_namespaces.central.empty())
      options_.exception_namespaces.central = {install.ns};
    USHER_TRY(const Document config,
              find(cluster::namespaced_resource("v1", "ConfigMap", "configmaps"), install.ns,
                   install.name));
    settings_ = cluster::Settings::from_config_map(config["data"]);
    USHER_TRY(ttl_role_, find(cluster_resource(kRbac, "ClusterRole", "clusterroles"), "",
                              install.name + ":ttl"));
    return {};
  }

  Result<void> read_peers() {
    for (const DocumentKind* kind : document_kinds()) {
      if (!kind->opt_in || kind->is_defined_by_documents()) continue;
      for (const Resource& resource : cluster::resources_in(*catalog_, *kind)) {
        USHER_TRY(cluster::ObjectList listed, to_result(api_.list(resource)));
        std::ranges::move(listed.items, std::back_inserter(peers_));
      }
    }
    cluster::keep_those_at_home(peers_, options_.install.ns);
    return {};
  }

  Result<void> review_predecessor(const Format& format) const {
    const auto [engine, registrations, label] = format.predecessor();
    if (std::ranges::none_of(
            peers_, [&](const Document& peer) { return kind_of(peer.value())->format == &format; }))
      return {};
    for (const Resource& resource : cluster::registration_resources()) {
      USHER_TRY(const cluster::ObjectList found,
                to_result(api_.list(resource, {.label_selector = std::string(registrations)})));
      for (const Document& each : found.items)
        print(
            fmt::format("{} {}\n  note: while this is there, the status and the CRDs stay {}'s\n\n",
                        resource.kind, kube::name_of(each.value()), engine));
    }
    USHER_TRY(const cluster::ObjectList labelled,
              to_result(api_.list(cluster_resource("v1", "Namespace", "namespaces"),
                                  {.label_selector = std::string(label), .metadata_only = true})));
    for (const Document& each : labelled.items) {
      const std::string_view name = kube::name_of(each.value());
      if (name == options_.install.ns || std::ranges::count(settings_.exclude_namespaces, name) > 0)
        continue;
      print(fmt::format(
          "Namespace {}\n  warning: its label {} exempts it from {} alone; exclude it by name\n\n",
          name, label, engine));
    }
    return {};
  }

  Result<void> review_all(const Resource& resource) {
    const auto listed = api_.list(resource);
    if (!listed)
      return fail(fmt::format("cannot list {}.{}: {}", resource.plural, resource.group,
                              listed.error().message));
    for (const Document& stored : listed->items) {
      const std::string title = stored_node(stored.value()).where().file;
      const auto line = [&](std::string_view sort, const Diagnostic& finding) {
        const std::string place = to_string(finding.where);
        const std::string_view field =
            place.starts_with(title) ? trim(std::string_view(place).substr(title.size()), " :,")
                                     : place;
        return fmt::format("  {}: {}{}{}\n", sort, field, field.empty() ? "" : ": ",
                           finding.message);
      };
      ++checked_;
      const auto findings = review(stored.value());
      if (!findings) {
        ++refused_;
        print(title + "\n" + line("refused", findings.error()) + "\n");
        continue;
      }

      if (findings->empty()) continue;
      ++warned_;
      print(title + "\n");
      for (const Diagnostic& finding : *findings) print(line("warning", finding));
      print("\n");
    }
    return {};
  }

  Result<std::vector<Diagnostic>> review(Value stored) {
    USHER_TRY(
        cluster::Accepted accepted,
        cluster::check_stored(
            stored, served_, {options_.install, settings_, options_.exception_namespaces, peers_}));
    const Compiled& unit = *accepted.unit;
    std::vector<Access> accesses = cluster::work_of(unit, served_);
    if (unit.policy)
      std::ranges::move(cluster::watched_by(*unit.policy, served_), std::back_inserter(accesses));
    if (const Result<void> may = check_rights(accesses); !may) {
      const bool only_hampers =
          unit.kind->is_policy_of(DocumentKind::Runner::kWebhook) && !unit.kind->demands_rights;
      if (!only_hampers) return tl::make_unexpected(may.error());
      accepted.warnings.push_back(may.error());
    }
    std::set<std::string> told;  // autogen repeats them
    for (const Facts* facts : unit.facts()) {
      for (const Need& need : facts->needs) {
        if (cluster::is_watch(need) && !need.doubt.empty())
          accepted.warnings.push_back({need.what.where, need.doubt});
      }
      for (const Diagnostic& difference : facts->differences) {
        if (told.insert(to_string(difference)).second) accepted.warnings.push_back(difference);
      }
    }
    return std::move(accepted.warnings);
  }

  Result<void> check_rights(const std::vector<Access>& accesses) {
    Arena arena;
    const Value user = make_object(
        {{"username", Value::string(account_)},
         {"groups",
          make_array(
              {Value::string("system:authenticated"), Value::string("system:serviceaccounts"),
               make_string("system:serviceaccounts:" + options_.install.ns, arena)},
              arena)}},
        arena);
    std::set<std::string> lacking;
    for (const Access& access : accesses) {
      const std::string what = access.describe();
      needed_.insert(what);
      if (account_.empty()) continue;
      if (!granted_.contains(what)) {
        const auto may = can_user(api_, user, access);
        if (!may) return fail("cannot check usher's rights: " + may.error().message);
        granted_[what] = *may;
      }
      if (!granted_[what]) lacking.insert(what);
    }
    if (lacking.empty()) return {};
    return fail("usher lacks the rights to " + join(lacking, ", "));
  }

  // Kinds that the caller may not list are passed over.
  void review_ttl_labels() const {
    const std::vector<Resource> granted = cluster::expirable(ttl_role_["rules"], *catalog_);
    for (const cluster::Catalog::Entry& entry : catalog_->entries()) {
      if (!entry.preferred || !entry.resource.subresource.empty() || !entry.allows("watch") ||
          !entry.allows("delete") || std::ranges::count(granted, entry.resource) > 0)
        continue;
      const auto labelled = api_.list(
          entry.resource, {.label_selector = std::string(kTtlLabel), .metadata_only = true});
      if (!labelled || labelled->items.empty()) continue;
      print(fmt::format(
          "The label {} is on {} of kind {}\n  warning: it has no effect until a ClusterRole "
          "labelled "
          "rbac.kyverno.io/aggregate-to-cleanup-controller lets usher list, watch and delete "
          "{}\n\n",
          kTtlLabel, labelled->items.size(), entry.resource.kind, entry.resource.plural));
    }
  }

  const cluster::Api api_;
  const std::shared_ptr<const cluster::Catalog> catalog_;
  const std::vector<Resource> served_ = cluster::served_by(*catalog_);
  PreflightFlags options_;
  std::string account_;  // empty before usher is installed
  cluster::Settings settings_;
  Document ttl_role_;
  std::vector<Document> peers_;
  std::set<std::string> needed_;
  std::map<std::string, bool> granted_;
  int checked_ = 0;
  int refused_ = 0;
  int warned_ = 0;
};

Result<int> preflight(const PreflightFlags& options) {
  USHER_CHECK(check_exception_flags(options.exception_namespaces));
  USHER_TRY(const cluster::Api api, audit::connect_to(options.kubeconfig, options.context));
  USHER_TRY(const auto catalog, audit::discover(api));
  USHER_TRY(const int status, Preflight(api, catalog, options).run());
  if (!options.compare_reports) return status;
  audit::ClusterOptions clusters{.kubeconfig = options.kubeconfig};
  if (!options.context.empty()) clusters.contexts = {options.context};
  clusters.exception_namespaces = options.exception_namespaces;
  USHER_TRY(const bool agree, print_report_differences(clusters));
  return agree ? status : 1;
}

}  // namespace

Command preflight_command() {
  auto options = std::make_shared<PreflightFlags>();
  return {
      .name = "preflight",
      .summary = "List a cluster's policies that usher would refuse or treat differently",
      .details = R"(
Reads every policy, exception, cleanup policy and global context entry, and all of Gatekeeper's
kinds, and changes nothing. Where usher is installed, it also checks usher's rights. The exit status
is 1 if any would be refused.)",
      .flags = {{"--name", &options->install.name, "NAME", "The install's name: its Helm release"},
                {"--exception-namespace", &options->exception_namespaces.central, "NAME",
                 "Where usher will take PolicyExceptions from; by default its own namespace"},
                {"--tenant-exception-namespace", &options->exception_namespaces.tenants, "NAME",
                 "Where it will take them from for that namespace's objects alone"},
                {"--compare-reports", &options->compare_reports, "",
                 "Also judge what is stored, and list each result that differs from Kyverno's "
                 "PolicyReports. One that does makes the exit status 1"},
                {"--kubeconfig", &options->kubeconfig, "FILE", "The kubeconfig to use"},
                {"--context", &options->context, "NAME", "The kubeconfig's context to use"}},
      .examples = R"(
  usher preflight
  usher preflight --context production --exception-namespace kyverno --exception-namespace 'team-*')",
      .run = [options] { return preflight(*options); }};
}

}  // namespace usher::cli
