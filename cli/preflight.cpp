#include "cli/preflight.h"

#include <algorithm>
#include <map>
#include <memory>
#include <set>

#include <fmt/core.h>

#include "cli/connection.h"
#include "cli/console.h"
#include "cluster/controllers/cleanup/cleanup_policy.h"
#include "cluster/controllers/cleanup/ttl.h"
#include "cluster/controllers/global_context/entry_spec.h"
#include "cluster/controllers/policies/cel_checks.h"
#include "cluster/controllers/policies/store.h"
#include "cluster/controllers/policies/targets.h"
#include "engine/kube/object.h"
#include "engine/value/build.h"
#include "engine/value/text.h"

namespace usher::cli {
namespace {

using cluster::Access;
using cluster::Checked;
using cluster::cluster_resource;
using cluster::Resource;

constexpr std::string_view kRbac = "rbac.authorization.k8s.io/v1";

struct Options {
  cluster::Install install;
  std::vector<std::string> exception_namespaces;
  std::string kubeconfig;
  std::string context;
};

// Parts of a spec that usher runs, but not as Kyverno does.
void find_differences(const Node& node, std::string_view policy_ns,
                      std::vector<Diagnostic>& found) {
  const auto note = [&](std::string message) {
    found.push_back({node.where(), std::move(message)});
  };
  if (contains(node.value().as_string(), "is_external_url("))
    note("is_external_url asks no DNS, and judges a name by its form");
  if (node.key() == "podSecurity" && node["level"].text() == "privileged")
    note("the level privileged allows every Pod, where Kyverno applies restricted");
  if (node.key() == "apiCall" && node["service"]) {
    note(policy_ns.empty() ? "the host of " + node["service"]["url"].text() +
                                 " must be in allowedHosts, and gets no service account token"
                           : "a namespaced policy may not call a service");
  }
  if (!policy_ns.empty() && node.key() == "globalReference")
    note("a namespaced policy may not read global context");
  if (!policy_ns.empty() && node.key() == "configMap" && node["namespace"] &&
      node["namespace"].text() != policy_ns && !contains(node["namespace"].text(), "{{"))
    note("a namespaced policy may not read a ConfigMap in another namespace");
  for (const Node& item : node.items()) find_differences(item, policy_ns, found);
  for (const Node& member : node.members()) find_differences(member, policy_ns, found);
}

class Preflight {
 public:
  Preflight(cluster::Api api, std::shared_ptr<const cluster::Catalog> catalog, Options options)
      : api_(std::move(api)), catalog_(std::move(catalog)), options_(std::move(options)) {}

  Result<int> run() {
    USHER_CHECK(read_install());
    for (const cluster::Catalog::Entry& entry : catalog_->entries()) {
      if (entry.preferred && entry.resource.subresource.empty() && entry.allows("list"))
        USHER_CHECK(holds_policies(entry.resource) ? review_all(entry.resource) : Result<void>());
    }
    review_ttl_labels();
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
    static const std::set<std::string_view> kinds = {"ClusterPolicy",   "Policy",
                                                     "PolicyException", "ClusterCleanupPolicy",
                                                     "CleanupPolicy",   "GlobalContextEntry"};
    return resource.group == "policies.kyverno.io" ||
           (resource.group == "kyverno.io" && kinds.contains(resource.kind));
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
    if (options_.exception_namespaces.empty()) options_.exception_namespaces = {install.ns};
    USHER_TRY(const Document config,
              find(cluster::namespaced_resource("v1", "ConfigMap", "configmaps"), install.ns,
                   install.name));
    settings_ = cluster::Settings::from_config_map(config["data"]);
    USHER_TRY(ttl_role_, find(cluster_resource(kRbac, "ClusterRole", "clusterroles"), "",
                              install.name + ":ttl"));
    return {};
  }

  Result<void> review_all(const Resource& resource) {
    const auto listed = api_.list(resource);
    if (!listed)
      return fail(fmt::format("cannot list {}.{}: {}", resource.plural, resource.group,
                              listed.error().message));
    for (const Document& stored : listed->items) {
      const Node node = cluster::stored_node(stored.value());
      const std::string title = node.where().file;
      const auto line = [&](std::string_view sort, const Diagnostic& finding) {
        const std::string place = to_string(finding.where);
        const std::string_view field =
            place.starts_with(title) ? trim(std::string_view(place).substr(title.size()), " :,")
                                     : place;
        return fmt::format("  {}: {}{}{}\n", sort, field, field.empty() ? "" : ": ",
                           finding.message);
      };
      ++checked_;
      Checked findings = review(node);
      if (!findings) {
        ++refused_;
        print(title + "\n" + line("refused", findings.error()) + "\n");
        continue;
      }
      find_differences(node["spec"], kube::namespace_of(stored.value()), *findings);
      if (findings->empty()) continue;
      ++warned_;
      print(title + "\n");
      for (const Diagnostic& finding : *findings) print(line("warning", finding));
      print("\n");
    }
    return {};
  }

  Checked review(const Node& node) {
    const std::string kind = node["kind"].text();
    if (kind == "PolicyException")
      return cluster::check_exception(options_.exception_namespaces,
                                      kube::Request::for_object(node.value()));
    if (kind == "GlobalContextEntry") return review_global_entry(node);
    if (kind.ends_with("CleanupPolicy") || kind.ends_with("DeletingPolicy")) {
      USHER_TRY(const auto policy, cluster::CleanupPolicy::compile(node));
      USHER_CHECK(check_rights(policy.rights(*catalog_)));
      return policy.check_kinds(*catalog_);
    }
    if (!Policy::is_policy(node.value())) return fail(kind + " is not supported");
    USHER_TRY(const auto policy, Policy::compile(node, {.api_server_matches_conditions = true}));
    USHER_TRY(std::vector<Diagnostic> warnings,
              check_kinds(*policy, *catalog_, options_.install, settings_));
    for (const Access& write : cluster::writes_of_cel_policy(*policy, *catalog_)) {
      if (const Result<void> may = check_rights({write}); !may) warnings.push_back(may.error());
    }
    USHER_TRY(const cluster::TargetNeeds needs, cluster::needs_of(*policy, *catalog_));
    USHER_CHECK(check_rights(needs.accesses));
    warnings.insert(warnings.end(), needs.warnings.begin(), needs.warnings.end());
    return warnings;
  }

  Checked review_global_entry(const Node& node) {
    USHER_TRY(const auto spec, cluster::GlobalEntrySpec::compile(node));
    if (!spec.watched) return spec.warnings;
    const auto& [group, version, plural, ns] = *spec.watched;
    const auto resource = catalog_->named(group, version, plural);
    if (!resource)
      return std::vector<Diagnostic>{
          {node["spec"].where(), "the cluster does not serve " + plural}};
    USHER_CHECK(check_rights({{"list", *resource, ns}, {"watch", *resource, ns}}));
    return spec.warnings;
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
      const auto labelled =
          api_.list(entry.resource,
                    {.label_selector = std::string(cluster::kTtlLabel), .metadata_only = true});
      if (!labelled || labelled->items.empty()) continue;
      print(fmt::format(
          "The label {} is on {} of kind {}\n  warning: it has no effect until a ClusterRole "
          "labelled "
          "rbac.kyverno.io/aggregate-to-cleanup-controller lets usher list, watch and delete "
          "{}\n\n",
          cluster::kTtlLabel, labelled->items.size(), entry.resource.kind, entry.resource.plural));
    }
  }

  const cluster::Api api_;
  const std::shared_ptr<const cluster::Catalog> catalog_;
  Options options_;
  std::string account_;  // empty before usher is installed
  cluster::Settings settings_;
  Document ttl_role_;
  std::set<std::string> needed_;
  std::map<std::string, bool> granted_;
  int checked_ = 0;
  int refused_ = 0;
  int warned_ = 0;
};

Result<int> preflight(const Options& options) {
  USHER_TRY(const cluster::Api api, connect_to(options.kubeconfig, options.context));
  USHER_TRY(const auto catalog, discover(api));
  return Preflight(api, catalog, options).run();
}

}  // namespace

Command preflight_command() {
  auto options = std::make_shared<Options>();
  return {
      .name = "preflight",
      .summary = "List a cluster's policies that usher would refuse or treat differently",
      .details = R"(
Reads every policy, exception, cleanup policy and global context entry, and changes nothing. Where
usher is installed, it also checks usher's rights. The exit status is 1 if any would be refused.)",
      .flags = {{"--name", &options->install.name, "NAME", "The install's name: its Helm release"},
                {"--exception-namespace", &options->exception_namespaces, "NAME",
                 "Where usher will take PolicyExceptions from; by default its own namespace"},
                {"--kubeconfig", &options->kubeconfig, "FILE", "The kubeconfig to use"},
                {"--context", &options->context, "NAME", "The kubeconfig's context to use"}},
      .examples = R"(
  usher preflight
  usher preflight --context production --exception-namespace kyverno --exception-namespace 'team-*')",
      .run = [options] { return preflight(*options); }};
}

}  // namespace usher::cli
