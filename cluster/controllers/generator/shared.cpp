#include "cluster/controllers/generator/shared.h"

#include <algorithm>

namespace usher::cluster::generator {
namespace {

bool selects(const Document& selector, Value labels) {
  const auto parsed = kube::LabelSelector::from_value(selector.value());
  return parsed && parsed->matches(labels);
}

// Kubelets, which are exempt by default, make few things that a rule would generate for.
bool exempts_by_request(const Settings& settings) {
  return settings.exclude_groups != Settings().exclude_groups ||
         !settings.exclude_usernames.empty() || !settings.exclude_roles.empty() ||
         !settings.exclude_cluster_roles.empty() || settings.match_conditions.value().size() > 0;
}

}  // namespace

Shared::Shared(Cluster& connected, const LiveLookup& live, GeneratorOptions given)
    : cluster(connected),
      lookup(live),
      options(std::move(given)),
      planner(options.policies),
      ledgers(cluster.caches.watch({Ledger::resource(), options.ns})) {}

Environment Shared::environment(const Lookup& view) const {
  return {.lookup = &view,
          .ambient = {.now = std::chrono::system_clock::now(),
                      .registry = options.settings()->registry}};
}

bool Shared::may_be_exempt(Value object) const {
  const auto settings = options.settings();
  const kube::Request request = kube::Request::for_object(object);
  const bool is_namespace = request.kind.is_namespace();
  const std::string_view ns = is_namespace ? request.name : request.ns;
  if (ns == options.ns || std::ranges::count(settings->exclude_namespaces, ns) > 0 ||
      exempts_by_request(*settings) ||
      settings->filters(request.kind, {}, request.ns, request.name) ||
      !selects(settings->object_selector, kube::labels_of(object))) {
    return true;
  }
  const auto resource =
      cluster.discovery.catalog()->find(object["apiVersion"].as_string(), request.kind.kind);
  if (resource && settings->exclude_resources.contains(resource->group, resource->plural, {}))
    return true;
  if (ns.empty() || settings->namespace_selector.value().size() == 0) return false;
  Arena arena;
  const Result<Value> labels =
      is_namespace ? Result<Value>(kube::labels_of(object)) : lookup.namespace_labels(ns, arena);
  return !labels || !selects(settings->namespace_selector, *labels);
}

}  // namespace usher::cluster::generator
