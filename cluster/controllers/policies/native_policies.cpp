#include "cluster/controllers/policies/native_policies.h"

#include <algorithm>
#include <set>

#include "cluster/controllers/config/install.h"
#include "cluster/controllers/config/policy_resources.h"
#include "cluster/controllers/policies/read_rights.h"
#include "engine/formats/all.h"
#include "engine/kube/object.h"
#include "engine/run/loader.h"
#include "engine/value/build.h"
#include "engine/value/json.h"

namespace usher::cluster {
namespace {

constexpr const char* kOurs = "app.kubernetes.io/managed-by=kyverno";
constexpr std::size_t kMostRefusals = 1000;

bool has_policy_for_owner(Value object) {
  return std::ranges::any_of(object["metadata"]["ownerReferences"].items(), [](Value owner) {
    const kube::GroupVersionKind type = kube::gvk_of(owner);
    return find_kind(type.group, type.kind) != nullptr;
  });
}

Value owned_object(const Resource& resource, const std::string& name, Value spec,
                   const Policy& policy, Arena& arena) {
  const Value owner = make_object({{"apiVersion", make_string(policy.ref().api_version, arena)},
                                   {"kind", Value::string(policy.kind->name)},
                                   {"name", Value::string(policy.name)},
                                   {"uid", Value::string(policy.uid())}},
                                  arena);
  const Value metadata = make_object(
      {{"name", make_string(name, arena)},
       {"labels", make_object({{"app.kubernetes.io/managed-by", Value::string("kyverno")}}, arena)},
       {"annotations",
        make_object({{kPlanAnnotation, make_string(fingerprint(name + to_json(spec)), arena)}},
                    arena)},
       {"ownerReferences", make_array({owner}, arena)}},
      arena);
  return make_object({{"apiVersion", make_string(resource.gvk().api_version(), arena)},
                      {"kind", Value::string(resource.kind)},
                      {"metadata", metadata},
                      {"spec", spec}},
                     arena);
}

std::shared_ptr<Cache> watch_ours(Cluster& cluster, DocumentKind::Role role) {
  return cluster.caches.watch(
      {.resource = kinds_with(role, DocumentKind::Runner::kApiServer).front()->resource(),
       .label_selector = kOurs});
}

Result<NativeForm> native_form_of(const Policy& policy, const PolicySet& set,
                                  std::span<const Resource> served, Arena& arena) {
  if (policy.rules.empty()) return fail("it has no rule");
  if (policy.monitors) return fail("it is in monitor mode");
  const Exceptions exceptions = set.exceptions_for(policy.rules.front());
  for (const PolicyException* exception : exceptions) {
    if (exception->is_tenants) return fail("a tenant has an exception from it");
  }
  return policy.kind->format->native_form(policy, exceptions, served, arena);
}

}  // namespace

NativePolicies::NativePolicies(Cluster& cluster, const std::function<void()>& on_change)
    : discovery_(cluster.discovery),
      policies_(watch_ours(cluster, DocumentKind::Role::kPolicy)),
      bindings_(watch_ours(cluster, DocumentKind::Role::kAttachment)) {
  for (const auto& cache : {policies_, bindings_})
    subscriptions_.push_back(
        cache->subscribe([on_change](const Change&) { on_change(); }, on_change));
}

ApiResult<void> NativePolicies::keep(const Api& api, const Cache& cache, Value wanted,
                                     Outcome& outcome) {
  const std::optional<Document> actual = cache.find("", kube::name_of(wanted));
  if (actual && covers(actual->value(), wanted)) return {};
  const std::string plan(kube::annotations_of(wanted)[kPlanAnnotation].as_string());
  if (const auto known = refusals_.find(plan); known != refusals_.end())
    return tl::make_unexpected(known->second);

  Arena arena;
  const Resource& resource = cache.spec().resource;
  const ApiResult<Document> written =
      actual ? api.update(resource,
                          with(wanted, "metadata",
                               overlay((*actual)["metadata"], wanted["metadata"], arena), arena))
             : api.create(resource, wanted);
  if (written) {
    outcome.wrote = true;
    return {};
  }
  if (written.error().invalid()) {
    if (refusals_.size() >= kMostRefusals) refusals_.clear();
    refusals_.emplace(plan, written.error());
  }
  outcome.unfinished = outcome.unfinished || written.error().transient();
  return tl::make_unexpected(written.error());
}

NativePolicies::Outcome NativePolicies::reconcile(const Api& api, const PolicySet& policies) {
  Outcome outcome;
  const std::vector<Resource> served = served_by(*discovery_.catalog());
  std::set<std::string, std::less<>> kept;
  for (const auto& policy : policies.policies()) {
    if (!policy->wants_native_form) continue;
    std::string& obstacle = outcome.obstacles[policy->key()];
    Arena arena;
    const Result<NativeForm> form = native_form_of(*policy, policies, served, arena);
    if (!form || !policies_->synced() || !bindings_->synced()) {
      obstacle = form ? "usher cannot list " + policies_->spec().resource.plural + " yet"
                      : form.error().message;
      continue;
    }
    const std::string& name = form->name;
    const auto write = [&](const Cache& cache, const std::string& own_name, Value spec) {
      return keep(api, cache, owned_object(cache.spec().resource, own_name, spec, *policy, arena),
                  outcome);
    };
    const ApiResult<void> written = write(*policies_, name, form->policy_spec).and_then([&] {
      return write(*bindings_, name + "-binding",
                   with(form->binding_spec, "policyName", Value::string(name), arena));
    });
    if (!written) obstacle = written.error().message;
    // An older form that cannot be replaced would go on refusing what the policy now allows.
    if (written || !written.error().invalid()) kept.insert({name, name + "-binding"});
  }
  for (const auto& cache : {bindings_, policies_}) {
    for (const Document& object : cache->list()) {
      const std::string_view name = kube::name_of(object.value());
      if (kept.contains(name) || !has_policy_for_owner(object.value()) || !policies_->synced() ||
          !bindings_->synced())
        continue;
      const auto removed = api.remove(cache->spec().resource, "", name,
                                      {.uid = std::string(kube::uid_of(object.value()))});
      outcome.wrote = outcome.wrote || removed.has_value();
      outcome.unfinished = outcome.unfinished || (!removed && removed.error().transient());
    }
  }
  return outcome;
}

}  // namespace usher::cluster
