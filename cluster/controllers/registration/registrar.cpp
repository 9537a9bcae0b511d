#include "cluster/controllers/registration/registrar.h"

#include <algorithm>
#include <tuple>

#include <fmt/core.h>

#include "cluster/client/objects.h"
#include "cluster/controllers/registration/merge.h"
#include "engine/kube/object.h"
#include "engine/value/build.h"
#include "engine/value/json.h"
#include "engine/value/text.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace usher::cluster {
namespace {

using namespace std::chrono_literals;

constexpr int kTooLarge = 413;
// etcd takes 1.5 MiB, managed fields included, and a dry run does not ask it.
constexpr std::size_t kLargestRegistration = std::size_t{1} << 20;
constexpr auto kTimeToTryAgain = 1min;

metrics::Family<metrics::Counter> registration_writes(
    "usher_registration_writes_total", "Writes of a webhook configuration, repairs included.");

Resource configurations(bool mutating) {
  const std::string kind =
      mutating ? "MutatingWebhookConfiguration" : "ValidatingWebhookConfiguration";
  return cluster_resource("admissionregistration.k8s.io/v1", kind, to_lower(kind) + "s");
}

// Whether the same write would always fail.
bool is_refusal(const ApiError& error) {
  return !error.transient() && error.code != 409 && !error.not_found();
}

std::string reason_of(const ApiError& error) {
  std::vector<std::string> reasons;
  for (const ApiError::Detail& detail : error.details) {
    const std::size_t inner =
        detail.field.starts_with("webhooks[") ? detail.field.find('.') + 1 : 0;
    reasons.push_back(detail.field.substr(inner) + ": " + detail.message);
  }
  return abridge(reasons.empty() ? error.message : join(reasons, "; "), 2048);
}

ApiResult<std::optional<std::string>> refusal_of(const Api& api, const Settings& settings) {
  const ApiResult<Document> tried =
      api.create(configurations(false), trial_registration(settings).value(), {.dry_run = true});
  if (tried || (!tried.error().invalid() && is_refusal(tried.error()))) return std::nullopt;
  if (!tried.error().invalid()) return tl::make_unexpected(tried.error());
  return reason_of(tried.error());
}

// Where not all fit, a tenant's policy does not displace the cluster's, nor a new one an old one.
std::vector<const Policy*> by_seniority(const PolicySet& set) {
  std::vector<const Policy*> policies;
  for (const auto& policy : set.policies()) policies.push_back(policy.get());
  std::ranges::sort(policies, {}, [](const Policy* policy) {
    return std::make_tuple(!policy->ns.empty(), policy->created(), policy->key());
  });
  return policies;
}

}  // namespace

ApiResult<std::optional<std::string>> refusal_of_conditions(const Api& api, Value conditions) {
  for (const Value each : conditions.items()) {
    if (each["name"].as_string().starts_with("usher/")) return "names under usher/ are reserved";
  }
  return refusal_of(api, {.match_conditions = Document::copy_of(conditions)});
}

Registrar::Registrar(Cluster& cluster, RegistrationOptions options) : options_(std::move(options)) {
  for (const Registration which : kRegistrations) {
    Slot& slot = slots_.emplace_back(Slot{which, name_of(which, options_.install)});
    slot.cache = cluster.caches.watch({.resource = configurations(which == Registration::kMutating),
                                       .field_selector = "metadata.name=" + slot.name});
    slot.on_change = slot.cache->subscribe([this](const Change& change) { keys_.follow(change); });
  }
}

bool Registrar::synced() const {
  return std::ranges::all_of(slots_, [](const Slot& slot) { return slot.cache->synced(); });
}

std::string Registrar::registered_revision() const {
  const auto revision = [](const Slot& slot) {
    return std::string(
        kube::annotations_of(slot.cached().value())[kRevisionAnnotation].as_string());
  };
  std::string of_mutating = revision(slots_[0]);
  return of_mutating == revision(slots_[1]) ? of_mutating : "";
}

bool Registrar::trusts(const std::function<bool(const std::string&)>& test) const {
  std::set<std::string> bundles;
  for (const Slot& slot : slots_) {
    const Document configuration = slot.cached();
    for (const Value webhook : configuration["webhooks"].items())
      bundles.emplace(webhook["clientConfig"]["caBundle"].as_string());
  }
  return synced() && std::ranges::all_of(bundles, [&test](const std::string& bundle) {
           return test(base64_decode(bundle).value_or(""));
         });
}

Document Registrar::recorded_settings() const {
  Arena arena;
  const Document checking = slots_.back().cached();
  return Document::copy_of(
      parse_json(kube::annotations_of(checking.value())[kSettingsAnnotation].as_string(), arena)
          .value_or(Value()));
}

std::vector<Subscription> Registrar::subscribe(const std::function<void()>& on_change) {
  std::vector<Subscription> subscriptions;
  subscriptions.reserve(slots_.size());
  for (const Slot& slot : slots_) {
    subscriptions.push_back(
        slot.cache->subscribe([on_change](const Change&) { on_change(); }, on_change));
  }
  return subscriptions;
}

Result<Registrar::Outcome> Registrar::reconcile(const Api& api, const RegistrationInput& wanted) {
  Outcome outcome;
  USHER_TRY(const Settings settings, to_result(accepted_part(api, wanted.settings, outcome)));
  const RegistrationInput input{wanted.policies, wanted.revision,  settings,
                                wanted.catalog,  wanted.ca_bundle, wanted.route_key};
  ApiResult<bool> overall = false;
  for (Slot& slot : slots_) {
    const ApiResult<bool> wrote = write_what_fits(api, slot, input);
    if (overall && (!wrote || *wrote)) overall = wrote;
    outcome.omitted.conditions.insert(slot.omitted.conditions.begin(),
                                      slot.omitted.conditions.end());
    outcome.omitted.policies.insert(slot.omitted.policies.begin(), slot.omitted.policies.end());
  }
  USHER_TRY(outcome.wrote, to_result(std::move(overall)));
  return outcome;
}

// `settings`, with the last accepted value for each key that the API server refuses.
ApiResult<Settings> Registrar::accepted_part(const Api& api, const Settings& settings,
                                             Outcome& outcome) {
  if (Document recorded = recorded_settings(); recorded.value().is_object())
    accepted_settings_ = std::move(recorded);
  Arena arena;
  Value data = settings.data.value();
  decltype(refused_settings_) refused;
  for (const char* key : {"matchConditions", "webhooks", "webhookLabels", "webhookAnnotations"}) {
    const Value earlier = accepted_settings_[key];
    if (data[key].is_null() || data[key] == earlier) continue;
    const std::pair<std::string, std::string> setting(key, data[key].as_string());
    std::optional<std::string> refusal;
    if (refused_settings_.contains(setting)) {
      refusal = refused_settings_[setting];
    } else {
      USHER_TRY(refusal,
                refusal_of(api, Settings::from_config_map(make_object({{key, data[key]}}, arena))));
    }
    if (!refusal) continue;
    refused[setting] = *refusal;
    outcome.refused_settings.push_back(
        fmt::format("{}: the API server refuses it: {}{}", key, *refusal,
                    earlier.is_null() ? "" : "; its last good value stays"));
    data = earlier.is_null() ? without(data, key, arena) : with(data, key, earlier, arena);
  }
  refused_settings_ = std::move(refused);
  Settings accepted = Settings::from_config_map(data);
  accepted_settings_ = accepted.data;
  return accepted;
}

ApiResult<bool> Registrar::write_what_fits(const Api& api, Slot& slot,
                                           const RegistrationInput& input) {
  const std::string subject = input.revision + to_json(input.settings.data.value());
  if (std::exchange(slot.omitted_for, subject) != subject || Clock::now() > slot.omitted_until)
    slot.omitted = {};
  ApiResult<bool> wrote = write(api, slot, input, slot.omitted, false);
  if (wrote || !is_refusal(wrote.error()) || slot.which == Registration::kChecking) return wrote;

  const Trial trial = [&](const Omissions& omitted) -> ApiResult<std::optional<std::string>> {
    const ApiResult<bool> tried = write(api, slot, input, omitted, true);
    if (tried) return std::nullopt;
    if (is_refusal(tried.error())) return reason_of(tried.error());
    return tl::make_unexpected(tried.error());
  };
  USHER_TRY(std::optional<Omissions> culprits, find_culprits(by_seniority(input.policies), trial));
  if (!culprits) return wrote;
  slot.omitted = *std::move(culprits);
  slot.omitted_until = Clock::now() + kTimeToTryAgain;
  return write(api, slot, input, slot.omitted, false);
}

ApiResult<bool> Registrar::write(const Api& api, Slot& slot, const RegistrationInput& input,
                                 const Omissions& omitted, bool dry_run) {
  RegistrationInput part = input;
  for (const auto& [key, reason] : omitted.conditions) part.without_conditions.insert(key);
  for (const auto& [key, reason] : omitted.policies) part.left_out.insert(key);
  const Document plan = plan_registration(slot.which, options_, part);
  const auto in_order = [&](const Document& actual) {
    return (plan.value() == slot.plan.value() &&
            resource_version_of(actual.value()) == slot.version) ||
           reconciled(actual.value(), plan.value()).value() == actual.value();
  };
  if (in_order(slot.cached())) return false;
  if (to_json(plan.value()).size() > kLargestRegistration) {
    return tl::make_unexpected(
        ApiError{kTooLarge, "", "the registration would be larger than 1 MiB"});
  }

  // The cache may not show our own last write yet.
  const Resource& resource = slot.cache->spec().resource;
  ApiResult<Document> actual = api.get(resource, "", slot.name);
  if (!actual && !actual.error().not_found()) return tl::make_unexpected(actual.error());
  if (actual && in_order(*actual)) return false;

  Arena arena;
  const Document wanted = reconciled(actual ? actual->value() : Value(), plan.value());
  const Value owned = dry_run ? wanted.value() : with_owner(api, wanted.value(), arena);
  USHER_TRY(const Document stored, actual ? api.update(resource, owned, {dry_run})
                                          : api.create(resource, owned, {dry_run}));
  if (dry_run) return false;
  slot.plan = plan;
  slot.version = resource_version_of(stored.value());
  registration_writes.with().add();
  log::info("wrote a registration", {{"name", slot.name}, {"webhooks", plan["webhooks"].size()}});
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
