#include "cluster/controllers/registration/registrar.h"

#include <algorithm>

#include "cluster/controllers/registration/merge.h"
#include "engine/kube/object.h"
#include "engine/value/build.h"
#include "engine/value/json.h"
#include "engine/value/text.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace usher::cluster {
namespace {

constexpr int kInvalid = 422;

metrics::Family<metrics::Counter> registration_writes(
    "usher_registration_writes_total", "Writes of a webhook configuration, repairs included.");

Resource configurations(bool mutating) {
  const std::string kind =
      mutating ? "MutatingWebhookConfiguration" : "ValidatingWebhookConfiguration";
  return cluster_resource("admissionregistration.k8s.io/v1", kind, to_lower(kind) + "s");
}

}  // namespace

ApiResult<std::optional<std::string>> refusal_of_conditions(const Api& api, Value conditions) {
  for (const Value each : conditions.items()) {
    if (each["name"].as_string().starts_with("usher/")) return "names under usher/ are reserved";
  }
  const ApiResult<Document> tried =
      api.create(configurations(false), trial_registration(conditions).value(), {.dry_run = true});
  if (tried) return std::nullopt;
  if (tried.error().code != kInvalid) return tl::make_unexpected(tried.error());
  std::vector<std::string> reasons;
  for (const ApiError::Detail& detail : tried.error().details) {
    reasons.push_back(replace_all(detail.field, "webhooks[0].", "") + ": " + detail.message);
  }
  return reasons.empty() ? tried.error().message : join(reasons, "; ");
}

Registrar::Registrar(Cluster& cluster, RegistrationOptions options)
    : options_(std::move(options)), names_(registration_names(options_.install)) {
  for (const std::string& name : names_) {
    caches_.push_back(cluster.caches.watch(
        {.resource = configurations(caches_.empty()), .field_selector = "metadata.name=" + name}));
  }
}

Document Registrar::cached(std::size_t index) const {
  return caches_[index]->find("", names_[index]).value_or(Document());
}

bool Registrar::synced() const { return std::ranges::all_of(caches_, &Cache::synced); }

std::string Registrar::registered_revision() const {
  const auto revision = [this](std::size_t index) {
    return std::string(
        kube::annotations_of(cached(index).value())[kRevisionAnnotation].as_string());
  };
  std::string of_mutating = revision(0);
  return of_mutating == revision(1) ? of_mutating : "";
}

bool Registrar::trusts(const std::string& ca) const {
  for (std::size_t i = 0; i < caches_.size(); ++i) {
    const Document configuration = cached(i);
    for (const Value webhook : configuration["webhooks"].items()) {
      const auto bundle = base64_decode(webhook["clientConfig"]["caBundle"].as_string());
      if (!bundle || !contains(*bundle, ca)) return false;
    }
  }
  return synced();
}

std::vector<Subscription> Registrar::subscribe(const std::function<void()>& on_change) {
  std::vector<Subscription> subscriptions;
  subscriptions.reserve(caches_.size());
  for (const auto& cache : caches_) {
    subscriptions.push_back(
        cache->subscribe([on_change](const Change&) { on_change(); }, on_change));
  }
  return subscriptions;
}

Result<Registrar::Outcome> Registrar::reconcile(const Api& api, RegistrationInput input) {
  // A policy's conditions share their names and their limit with the operator's.
  Arena arena;
  const auto conditions_of = [&](const Policy& policy) {
    ArrayBuilder together(arena);
    together.append(policy.match_conditions.items());
    together.append(input.settings.match_conditions.value().items());
    return together.build();
  };
  Outcome outcome;
  const auto attempt = [&] {
    for (const auto& policy : input.policies.policies()) {
      const auto refusal = refusals_.find(to_json(conditions_of(*policy)));
      if (refusal == refusals_.end()) continue;
      input.without_conditions.insert(policy->key());
      outcome.refused_conditions[policy->key()] = refusal->second;
    }
    return write_all(api, input);
  };

  ApiResult<bool> wrote = attempt();
  if (!wrote && wrote.error().code == kInvalid) {
    // One policy's conditions must not keep all the others from being registered.
    refusals_.clear();
    for (const auto& policy : input.policies.policies()) {
      if (policy->match_conditions.size() == 0) continue;
      const Value conditions = conditions_of(*policy);
      USHER_TRY(const auto refusal, to_result(refusal_of_conditions(api, conditions)));
      if (refusal) refusals_[to_json(conditions)] = *refusal;
    }
    wrote = attempt();
  }
  USHER_TRY(outcome.wrote, to_result(std::move(wrote)));
  return outcome;
}

ApiResult<bool> Registrar::write_all(const Api& api, const RegistrationInput& input) const {
  const std::vector<Document> plans = plan_registrations(options_, input);
  ApiResult<bool> overall = false;
  for (std::size_t i = 0; i < plans.size(); ++i) {
    const ApiResult<bool> wrote = write(api, i, plans[i].value());
    if (overall && (!wrote || *wrote)) overall = wrote;
  }
  return overall;
}

ApiResult<bool> Registrar::write(const Api& api, std::size_t index, Value planned) const {
  const auto in_order = [planned](const Document& actual) {
    return reconciled(actual.value(), planned).value() == actual.value();
  };
  if (in_order(cached(index))) return false;

  // The cache may not show our own last write yet.
  const Resource& resource = caches_[index]->spec().resource;
  ApiResult<Document> actual = api.get(resource, "", names_[index]);
  if (!actual && !actual.error().not_found()) return tl::make_unexpected(actual.error());
  if (actual && in_order(*actual)) return false;

  Arena arena;
  const Document wanted = reconciled(actual ? actual->value() : Value(), planned);
  const Value owned = with_owner(api, wanted.value(), arena);
  USHER_CHECK(actual ? api.update(resource, owned) : api.create(resource, owned));
  registration_writes.with().add();
  log::info("wrote a registration",
            {{"name", names_[index]}, {"webhooks", planned["webhooks"].size()}});
  return true;
}

Value Registrar::with_owner(const Api& api, Value configuration, Arena& arena) const {
  constexpr std::string_view kRbac = "rbac.authorization.k8s.io/v1";
  const std::string name = options_.install.owner_role();
  const auto role = api.get(cluster_resource(kRbac, "ClusterRole", "clusterroles"), "", name);
  if (!role) return configuration;
  const Value owner = make_object({{"apiVersion", Value::string(kRbac)},
                                   {"kind", Value::string("ClusterRole")},
                                   {"name", make_string(name, arena)},
                                   {"uid", make_string(kube::uid_of(role->value()), arena)}},
                                  arena);
  return with_path(configuration, {"metadata", "ownerReferences"}, make_array({owner}, arena),
                   arena);
}

}  // namespace usher::cluster
