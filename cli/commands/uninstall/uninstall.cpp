#include "cli/commands/uninstall/uninstall.h"

#include <chrono>
#include <memory>
#include <set>
#include <thread>

#include <fmt/core.h>

#include "audit/connection.h"
#include "io/console.h"

namespace usher::cli {
namespace {

using namespace std::chrono_literals;
using cluster::cluster_resource;
using cluster::namespaced_resource;

// usher labels what it makes itself one way, and the chart labels its objects another.
constexpr std::string_view kMadeByUsher = "app.kubernetes.io/managed-by=usher";
constexpr std::string_view kMadeByChart = "app.kubernetes.io/name=usher";
constexpr std::string_view kInstanceLabel = "app.kubernetes.io/instance";
constexpr std::string_view kAdmission = "admissionregistration.k8s.io/v1";

struct UninstallFlags {
  std::string name = "usher";
  std::string ns;
  std::string kubeconfig;
  std::string context;
  bool dry_run = false;
};

struct Part {
  cluster::Resource resource;
  std::string_view label;
};

cluster::Resource validating_registration() {
  return cluster_resource(kAdmission, "ValidatingWebhookConfiguration",
                          "validatingwebhookconfigurations");
}

// The registrations go first: no webhook can refuse that, and it frees the cluster. Next goes what
// lets a live replica bring them back.
std::vector<Part> parts() {
  constexpr std::string_view kRbac = "rbac.authorization.k8s.io/v1";
  constexpr std::string_view kFlowControl = "flowcontrol.apiserver.k8s.io/v1";
  return {
      {validating_registration(), kMadeByUsher},
      {cluster_resource(kAdmission, "MutatingWebhookConfiguration",
                        "mutatingwebhookconfigurations"),
       kMadeByUsher},
      {cluster_resource(kRbac, "ClusterRoleBinding", "clusterrolebindings"), kMadeByChart},
      {namespaced_resource("apps/v1", "Deployment", "deployments"), kMadeByChart},
      {namespaced_resource(kRbac, "RoleBinding", "rolebindings"), kMadeByChart},
      {namespaced_resource(kRbac, "Role", "roles"), kMadeByChart},
      {cluster_resource(kRbac, "ClusterRole", "clusterroles"), kMadeByChart},
      {cluster_resource(kFlowControl, "FlowSchema", "flowschemas"), kMadeByChart},
      {cluster_resource(kFlowControl, "PriorityLevelConfiguration", "prioritylevelconfigurations"),
       kMadeByChart},
      {namespaced_resource("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets"),
       kMadeByChart},
      {namespaced_resource("cert-manager.io/v1", "Certificate", "certificates"), kMadeByChart},
      {namespaced_resource("cert-manager.io/v1", "Issuer", "issuers"), kMadeByChart},
      {namespaced_resource("v1", "Service", "services"), kMadeByChart},
      {namespaced_resource("v1", "ServiceAccount", "serviceaccounts"), kMadeByChart},
      {namespaced_resource("v1", "ConfigMap", "configmaps"), kMadeByChart},
      {namespaced_resource("v1", "Secret", "secrets"), kMadeByUsher},
      {cluster::leases(), kMadeByUsher},
  };
}

// Fills in the namespace from the registrations, and refuses a name or namespace that they
// contradict, since that would remove half an install or none.
Result<UninstallFlags> locate(const cluster::Api& api, UninstallFlags options) {
  USHER_TRY(const cluster::ObjectList registrations,
            to_result(api.list(validating_registration(),
                               {.label_selector = std::string(kMadeByUsher)})));
  std::string_view other;
  for (const Document& found : registrations.items) {
    const Value labels = found["metadata"]["labels"];
    if (labels[kInstanceLabel].as_string() != options.name) {
      other = labels[kInstanceLabel].as_string();
      continue;
    }
    const std::string_view ns = labels["usher/namespace"].as_string();
    if (ns.empty()) continue;
    if (!options.ns.empty() && options.ns != ns) {
      return fail(fmt::format(R"("{}" is installed in the namespace "{}", not in "{}")",
                              options.name, ns, options.ns));
    }
    options.ns = ns;
    return options;
  }
  if (options.ns.empty() && !other.empty()) {
    return fail(fmt::format(R"(no install named "{}" is registered; did you mean --name {}?)",
                            options.name, other));
  }
  if (options.ns.empty()) options.ns = "usher";
  return options;
}

class Remover {
 public:
  Remover(cluster::Api api, UninstallFlags options)
      : api_(std::move(api)), options_(std::move(options)) {}

  // Deletes every part that is there, going on past errors. Returns whether it deleted any.
  bool sweep() {
    errors_.clear();
    bool deleted = false;
    for (const Part& part : parts()) {
      const std::string selector =
          fmt::format("{},{}={}", part.label, kInstanceLabel, options_.name);
      const auto found = api_.list(
          part.resource, {.ns = options_.ns, .label_selector = selector, .metadata_only = true});
      if (!found) {
        note(found.error(), fmt::format("list {}", part.resource.plural));
        continue;
      }
      for (const Document& object : found->items) {
        deleted = remove(part.resource, object["metadata"]) || deleted;
      }
    }
    return deleted;
  }

  // Those of the last sweep.
  const std::vector<Diagnostic>& errors() const { return errors_; }
  bool found_nothing() const { return announced_.empty(); }

 private:
  bool remove(const cluster::Resource& resource, Value metadata) {
    if (!metadata["deletionTimestamp"].is_null()) return false;
    const std::string_view name = metadata["name"].as_string();
    const std::string what = fmt::format("{} {}", resource.kind, name);
    if (!options_.dry_run) {
      const auto removed = api_.remove(resource, options_.ns, name);
      if (!removed) {
        note(removed.error(), "delete " + what);
        return false;
      }
    }
    if (announced_.insert(what).second) {
      print(fmt::format("{} {}\n", options_.dry_run ? "Would delete" : "Deleted", what));
    }
    return !options_.dry_run;
  }

  void note(const cluster::ApiError& error, std::string_view action) {
    if (error.not_found()) return;
    errors_.push_back({.message = fmt::format("cannot {}: {}", action, error.message)});
  }

  const cluster::Api api_;
  const UninstallFlags options_;
  std::vector<Diagnostic> errors_;
  std::set<std::string> announced_;
};

Result<int> uninstall(const UninstallFlags& given) {
  USHER_TRY(const cluster::Api api, audit::connect_to(given.kubeconfig, given.context));
  USHER_TRY(const UninstallFlags options, locate(api, given));

  // A replica that still runs repairs what is deleted, until it loses its rights or its Pod.
  Remover remover(api, options);
  const auto deadline = std::chrono::steady_clock::now() + 2min;
  while (remover.sweep()) {
    if (std::chrono::steady_clock::now() > deadline) {
      return fail(
          "usher's objects keep coming back; stop any `usher serve` that runs under other "
          "credentials, and any GitOps sync of the chart, then run this again");
    }
    std::this_thread::sleep_for(1s);
  }
  for (const Diagnostic& error : remover.errors()) print_error(error);
  if (!remover.errors().empty()) return 1;
  if (remover.found_nothing()) {
    print(fmt::format("Nothing named \"{}\" is installed in the namespace \"{}\".\n", options.name,
                      options.ns));
  } else if (!options.dry_run) {
    print("The policies, their CRDs, the resources that they generated and the namespace stay.\n");
  }
  return 0;
}

}  // namespace

Command uninstall_command() {
  auto options = std::make_shared<UninstallFlags>();
  return {
      .name = "uninstall",
      .summary = "Remove usher from a cluster, even when its server is dead",
      .details = R"(
Deletes the webhook registrations first, which frees the cluster, and then the Deployment, its rights
and the rest of the install. The policies, their CRDs, the resources that they generated and the
namespace stay, so that installing usher or Kyverno again takes up where this left off.)",
      .flags = {{"--name", &options->name, "NAME", "The install's name: its Helm release"},
                {"-n,--namespace", &options->ns, "NAMESPACE",
                 "The install's namespace; by default the one that it registered, or else usher"},
                {"--kubeconfig", &options->kubeconfig, "FILE", "The kubeconfig to use"},
                {"--context", &options->context, "NAME", "The kubeconfig's context to use"},
                {"--dry-run", &options->dry_run, "", "List what would be deleted"}},
      .examples = R"(
  usher uninstall --dry-run
  usher uninstall --name guard --context production)",
      .run = [options] { return uninstall(*options); }};
}

}  // namespace usher::cli
