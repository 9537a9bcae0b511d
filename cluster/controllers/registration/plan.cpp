#include "cluster/controllers/registration/plan.h"

#include <algorithm>
#include <map>

#include "cluster/controllers/config/install.h"
#include "cluster/controllers/config/policy_resources.h"
#include "cluster/controllers/registration/conditions.h"
#include "cluster/controllers/registration/json_form.h"
#include "cluster/controllers/registration/reach.h"
#include "engine/formats/all.h"
#include "engine/value/text.h"

namespace usher::cluster {
namespace {

using namespace json_form;

constexpr const char* kApiVersion = "admissionregistration.k8s.io/v1";
constexpr const char* kValidating = "ValidatingWebhookConfiguration";
constexpr const char* kMutating = "MutatingWebhookConfiguration";
constexpr int kDefaultTimeout = 10;
constexpr int kAuditOnlyTimeout = 3;
// Past this many policies with match conditions, in either scope, those that can share a webhook.
constexpr std::ptrdiff_t kMostOwnWebhooks = 100;
// With more, their list might pass what an API server takes in one expression.
constexpr std::size_t kMostNamespacesInCondition = 500;
// An object's annotations may have 256 KiB together.
constexpr std::size_t kLongestRecordedSettings = std::size_t{128} << 10;

// What tells the route of one Group from the others.
struct RouteName {
  std::size_t family;  // the first of document_kinds() that has its prefix
  std::string failure;
  std::string policy;    // that has a webhook to itself
  std::string untested;  // the step of the path that says so, when usher is to test conditions

  auto operator<=>(const RouteName&) const = default;
};

// The policies that one route runs.
struct Group {
  std::set<Reach> reach;
  std::set<Reach> cluster_wide;      // the part that cluster-wide policies ask for
  std::set<std::string> namespaces;  // of the namespaced Policies
  int timeout = 1;
  Value match_conditions;
  bool reinvoked = false;
};

Json rules_for(const std::set<Reach>& reach) {
  using Place = std::tuple<std::string, std::string, bool>;
  std::map<std::pair<Place, std::string>, std::set<std::string_view>> operations;
  for (const Reach& each : reach) {
    const std::string resource =
        each.subresource.empty() ? each.plural : each.plural + "/" + each.subresource;
    operations[{{each.group, each.version, each.namespaced_only}, resource}].insert(
        to_string(each.operation));
  }
  // An API server refuses a wildcard beside what it covers, so each has a rule of its own.
  std::map<std::tuple<Place, std::set<std::string_view>, std::string>, Json> resources;
  for (const auto& [key, verbs] : operations) {
    const auto& [place, resource] = key;
    resources[{place, verbs, contains(resource, "*") ? resource : ""}].push_back(resource);
  }

  Json rules = Json::array();
  for (const auto& [key, names] : resources) {
    const auto& [group, version, namespaced_only] = std::get<0>(key);
    Json verbs = Json::array();
    for (const char* verb : {"CREATE", "UPDATE", "DELETE", "CONNECT"}) {
      if (std::get<1>(key).contains(verb)) verbs.push_back(verb);
    }
    rules.push_back({{"apiGroups", {group}},
                     {"apiVersions", {version}},
                     {"operations", verbs},
                     {"resources", names},
                     {"scope", namespaced_only ? "Namespaced" : "*"}});
  }
  return rules;
}

bool overlaps(const Reach& reach, const ResourceList& list) {
  return std::ranges::any_of(list.items(),
                             [&reach](const auto& item) { return reach.overlaps(item); });
}

// As an API server stores it: without empty parts.
Json selector_of(Value written) {
  Json selector = Json::object();
  if (written["matchLabels"].size() > 0) selector["matchLabels"] = json_of(written["matchLabels"]);
  for (const Value term : written["matchExpressions"].items()) {
    Json copy = {{"key", term["key"].as_string()}, {"operator", term["operator"].as_string()}};
    if (term["values"].size() > 0) copy["values"] = json_of(term["values"]);
    selector["matchExpressions"].push_back(copy);
  }
  return selector;
}

void add_condition(Json& webhook, std::string_view name, std::string_view expression) {
  webhook["matchConditions"].push_back({{"name", name}, {"expression", expression}});
}

void add_conditions(Json& webhook, Value conditions) {
  for (const Value each : conditions.items()) {
    add_condition(webhook, each["name"].as_string(), each["expression"].as_string());
  }
}

Json namespace_selector(const Settings& settings, std::set<std::string> left_out) {
  left_out.insert(settings.exclude_namespaces.begin(), settings.exclude_namespaces.end());
  Json selector = selector_of(settings.namespace_selector.value());
  selector["matchExpressions"].push_back(
      {{"key", kNameLabel}, {"operator", "NotIn"}, {"values", left_out}});
  return selector;
}

void limit_to(Json& webhook, const std::set<std::string>& namespaces) {
  webhook["namespaceSelector"]["matchExpressions"].push_back(
      {{"key", kNameLabel}, {"operator", "In"}, {"values", namespaces}});
}

Json metadata_from(const Settings& settings) {
  Json metadata = {{"labels", Json::object()}, {"annotations", Json::object()}};
  Json added = Json::object();
  for (const auto& [part, given] : {std::pair{"labels", settings.webhook_labels},
                                    {"annotations", settings.webhook_annotations}}) {
    for (const auto& [key, value] : given.value().members()) {
      metadata[part][std::string(key)] = value.as_string();
      added[part].push_back(key);
    }
  }
  metadata["annotations"][kAddedAnnotation] = dump(added);
  return metadata;
}

class Planner {
 public:
  Planner(const RegistrationOptions& options, const RegistrationInput& input)
      : options_(options), install_(options.install), input_(input), settings_(input.settings) {}

  Json resource_webhooks(bool mutating) const {
    std::map<RouteName, Group> groups;
    const std::vector<Resource> served = served_by(input_.catalog);
    const std::array pools{is_crowded(false) ? "pooled" : "",
                           is_crowded(true) ? "pooled-namespaced" : ""};
    for (const auto& policy : input_.policies.policies()) {
      if (input_.left_out.contains(policy->key())) continue;
      if (policy->kind->is_new && has_plain_routes()) continue;
      const std::set<Reach> reach = reach_of(*policy, mutating, served, settings_);
      if (reach.empty()) continue;
      const auto family =
          std::ranges::find(document_kinds(), policy->kind->prefix, &DocumentKind::prefix);
      RouteName route{static_cast<std::size_t>(family - document_kinds().begin()),
                      policy->failure_policy == FailurePolicy::kFail ? "fail" : "ignore"};
      if (policy->can_be_pooled()) route.untested = pools[policy->ns.empty() ? 0 : 1];
      if (route.untested.empty() && policy->has_own_webhook()) {
        route.policy = policy->full_name();
        if (input_.without_conditions.contains(policy->key()) && !has_plain_routes())
          route.untested = "untested";
      }
      Group& group = groups[route];
      group.reinvoked = policy->reinvoked;
      group.reach.insert(reach.begin(), reach.end());
      if (policy->ns.empty()) {
        group.cluster_wide.insert(reach.begin(), reach.end());
      } else {
        group.namespaces.insert(policy->ns);
      }
      group.timeout =
          std::clamp(policy->timeout_seconds.value_or(kDefaultTimeout), group.timeout, 30);
      if (route.untested.empty()) group.match_conditions = policy->match_conditions.value();
    }
    Json webhooks = Json::array();
    for (const auto& [route, group] : groups) add_webhooks(webhooks, mutating, route, group);
    return webhooks;
  }

  Json check_webhooks() const {
    const auto check = [this](const std::string& name, const char* path, bool exceptions) {
      Json rules = Json::array();
      for (const DocumentKind* kind : document_kinds()) {
        if (kind->runner == DocumentKind::Runner::kApiServer ||
            (kind->opt_in && !options_.opts_in) ||
            (kind->role == DocumentKind::Role::kException) != exceptions) {
          continue;
        }
        if (rules.empty() || rules.back()["apiGroups"][0] != std::string(kind->group)) {
          rules.push_back({{"apiGroups", {kind->group}},
                           {"apiVersions", {"*"}},
                           {"operations", {"CREATE", "UPDATE"}},
                           {"scope", "*"}});
        }
        rules.back()["resources"].push_back(kind->plural);
      }
      Json webhook = common(name, path, true, kDefaultTimeout);
      webhook["rules"] = rules;
      return webhook;
    };
    return Json::array({check("validate-policy." + install_.name + ".svc", "/check/policy", false),
                        check(install_.service_host(), "/check/exception", true)});
  }

  Document configuration(Registration which, const Json& webhooks) const {
    Arena arena;
    Json metadata = metadata_from(settings_);
    metadata["name"] = name_of(which, install_);
    Json& labels = metadata["labels"];
    labels.update(json_of(install_.labels(arena)));
    labels["webhook.kyverno.io/managed-by"] = install_.name;
    labels["usher/namespace"] = install_.ns;
    labels["usher/audit-only"] = options_.audit_only ? "true" : "false";
    Json& annotations = metadata["annotations"];
    annotations.update(json_of(Install::annotations(arena)));
    annotations[kPlanAnnotation] = fingerprint(dump(webhooks));
    if (which == Registration::kChecking) {
      const std::string data = to_json(settings_.data.value(), {.sort_keys = true});
      annotations[std::string(kSettingsAnnotation)] =
          data.size() <= kLongestRecordedSettings ? data : "{}";
    } else {
      annotations[std::string(kRevisionAnnotation)] = input_.revision;
    }
    Json planned = {{"apiVersion", kApiVersion},
                    {"kind", which == Registration::kMutating ? kMutating : kValidating},
                    {"metadata", metadata}};
    if (!webhooks.empty()) planned["webhooks"] = webhooks;
    return document_of(planned);
  }

 private:
  // A replica that knows of no keys answers 404 on a pooled, untested or image policy's route too.
  bool has_plain_routes() const { return input_.route_key.empty(); }

  bool is_crowded(bool namespaced) const {
    return !has_plain_routes() &&
           std::ranges::count_if(input_.policies.policies(), [namespaced](const auto& policy) {
             return policy->ns.empty() != namespaced && policy->can_be_pooled();
           }) > kMostOwnWebhooks;
  }

  Json common(const std::string& name, const std::string& route, bool fails_closed,
              int timeout) const {
    const std::string path = has_plain_routes() ? route : "/" + input_.route_key + route;
    Json client = {{"caBundle", base64_encode(input_.ca_bundle)}};
    if (options_.url.empty()) {
      client["service"] = {{"namespace", install_.ns},
                           {"name", install_.service()},
                           {"port", options_.service_port},
                           {"path", path}};
    } else {
      client["url"] = options_.url + path;
    }
    return {
        {"name", name},
        {"clientConfig", client},
        {"admissionReviewVersions", {"v1"}},
        {"sideEffects", "NoneOnDryRun"},
        {"matchPolicy", "Equivalent"},
        {"failurePolicy", fails_closed && !options_.audit_only ? "Fail" : "Ignore"},
        {"timeoutSeconds", options_.audit_only ? std::min(timeout, kAuditOnlyTimeout) : timeout},
        {"namespaceSelector", Json::object()},
        {"objectSelector", Json::object()}};
  }

  void add_webhooks(Json& webhooks, bool mutating, const RouteName& route,
                    const Group& group) const {
    const std::string verb = mutating ? "mutate" : "validate";
    std::string name = verb + "." + install_.name + ".svc-" + route.failure;
    std::string path = "/" + verb + "/" + route.failure;
    if (const std::string kind(document_kinds()[route.family]->prefix); !kind.empty()) {
      name = kind + ".validate." + install_.name + ".svc-" + route.failure;
      path = "/" + kind + path;
    }
    if (const std::string known(document_kinds()[route.family]->webhook); !known.empty())
      name = route.failure == "fail" ? known : "ignore." + known;
    if (!route.policy.empty()) {
      name += "-finegrained-" + name_part(route.policy);
      path += "/" + route.policy;
    } else if (!route.untested.empty()) {
      name += "-" + route.untested;
    }
    if (!route.untested.empty()) path = "/" + route.untested + path;
    Json webhook = common(name, path, route.failure == "fail", group.timeout);
    if (mutating) webhook["reinvocationPolicy"] = group.reinvoked ? "IfNeeded" : "Never";
    webhook["rules"] = rules_for(group.reach);
    webhook["namespaceSelector"] = namespace_selector(settings_, {install_.ns});
    webhook["objectSelector"] = selector_of(settings_.object_selector.value());
    add_conditions(webhook, settings_.match_conditions.value());
    add_conditions(webhook, group.match_conditions);
    add_exclusions(webhook, group);

    // A namespaced policy adds only its namespace.
    const bool policies_add_reach = std::ranges::any_of(group.reach, [&group](Reach each) {
      each.namespaced_only = false;
      return !group.cluster_wide.contains(each);
    });
    const std::string anywhere = conditions::is_in(group.cluster_wide);
    if (group.cluster_wide.empty()) {
      limit_to(webhook, group.namespaces);
    } else if (policies_add_reach && group.namespaces.size() <= kMostNamespacesInCondition) {
      add_condition(webhook, "usher/policy-namespaces",
                    conditions::namespace_is_in(group.namespaces) + " || " + anywhere);
    } else if (policies_add_reach) {
      Json namespaced = webhook;
      namespaced["name"] = "namespaced." + name;
      limit_to(namespaced, group.namespaces);
      add_condition(namespaced, "usher/policy-namespaces", "!" + anywhere);
      add_with_open_twin(webhooks, namespaced, group);
      add_condition(webhook, "usher/cluster-wide", anywhere);
    }
    add_with_open_twin(webhooks, webhook, group);
  }

  // The twin, on the same route, is for what must not be blocked while usher is down. Their
  // conditions are opposites, so a request goes to one of them.
  void add_with_open_twin(Json& webhooks, Json webhook, const Group& group) const {
    const ResourceList& vital = settings_.wildcard_fail_open_resources;
    std::set<Reach> named;
    bool wildcard_reaches_vital = false;
    for (const Reach& each : group.reach) {
      if (!overlaps(each, vital)) continue;
      each.named ? void(named.insert(each)) : void(wildcard_reaches_vital = true);
    }
    std::vector<std::string> reasons;
    if (wildcard_reaches_vital)
      reasons.push_back(conditions::is_in(vital) + " && !" + conditions::is_in(named));
    if (std::ranges::any_of(group.cluster_wide, [](const Reach& each) {
          return each.named && each.operation != kube::Operation::kDelete &&
                 overlaps(each, conditions::install_resources());
        })) {
      reasons.push_back(conditions::restores_rights(install_));
    }
    if (reasons.empty() || webhook["failurePolicy"] == "Ignore") return webhooks.push_back(webhook);
    const std::string spared = join(reasons, " || ");
    Json open = webhook;
    open["name"] = "open." + webhook["name"].get<std::string>();
    open["failurePolicy"] = "Ignore";
    add_condition(open, "usher/fails-open", spared);
    add_condition(webhook, "usher/fails-closed", "!(" + spared + ")");
    webhooks.push_back(webhook);
    webhooks.push_back(open);
  }

  // Keeps out what the rules let through only because they cannot say more.
  void add_exclusions(Json& webhook, const Group& group) const {
    const ResourceList& left_out = settings_.exclude_resources;
    if (std::ranges::any_of(group.reach,
                            [&](const Reach& each) { return overlaps(each, left_out); })) {
      add_condition(webhook, "usher/excluded-resources", "!" + conditions::is_in(left_out));
    }
    // Helm deletes the Service first, and the role that owns the registrations last.
    if (std::ranges::any_of(group.cluster_wide, [](const Reach& each) {
          return each.operation == kube::Operation::kDelete &&
                 overlaps(each, conditions::install_resources());
        })) {
      add_condition(webhook, "usher/uninstall", "!" + conditions::uninstalls(install_));
    }
  }

  // A policy's key as part of a DNS name, and still unique.
  static std::string name_part(const std::string& key) {
    constexpr std::size_t kLongest = 100;
    if (key.size() <= kLongest && !contains(key, "/")) return key;
    return replace_all(replace_all(key.substr(0, kLongest), "/", "-"), ".", "-") + "-" +
           fingerprint(key);
  }

  const RegistrationOptions& options_;
  const Install& install_;
  const RegistrationInput& input_;
  const Settings& settings_;
};

}  // namespace

std::string name_of(Registration which, const Install& install) {
  constexpr std::array kParts{"-resource-mutating", "-resource-validating", "-policy-validating"};
  return install.name + kParts.at(static_cast<std::size_t>(which)) + "-webhook-cfg";
}

Document plan_registration(Registration which, const RegistrationOptions& options,
                           const RegistrationInput& input) {
  const Planner planner(options, input);
  return planner.configuration(which,
                               which == Registration::kChecking
                                   ? planner.check_webhooks()
                                   : planner.resource_webhooks(which == Registration::kMutating));
}

Document trial_registration(const Settings& settings) {
  Json webhook = {{"name", "trial.usher.invalid"},
                  {"clientConfig", {{"url", "https://usher.invalid"}}},
                  {"admissionReviewVersions", {"v1"}},
                  {"sideEffects", "None"},
                  {"namespaceSelector", namespace_selector(settings, {"usher"})},
                  {"objectSelector", selector_of(settings.object_selector.value())}};
  add_conditions(webhook, settings.match_conditions.value());
  Json metadata = metadata_from(settings);
  metadata["generateName"] = "usher-trial-";
  return document_of({{"apiVersion", kApiVersion},
                      {"kind", kValidating},
                      {"metadata", metadata},
                      {"webhooks", Json::array({webhook})}});
}

}  // namespace usher::cluster
