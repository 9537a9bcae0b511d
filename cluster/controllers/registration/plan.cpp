#include "cluster/controllers/registration/plan.h"

#include <algorithm>
#include <map>

#include "cluster/controllers/registration/conditions.h"
#include "cluster/controllers/registration/json_form.h"
#include "cluster/controllers/registration/reach.h"
#include "engine/policy/kinds.h"
#include "engine/value/text.h"

namespace usher::cluster {
namespace {

using namespace json_form;

constexpr const char* kApiVersion = "admissionregistration.k8s.io/v1";
constexpr const char* kValidating = "ValidatingWebhookConfiguration";
constexpr const char* kMutating = "MutatingWebhookConfiguration";
constexpr int kDefaultTimeout = 10;
constexpr int kAuditOnlyTimeout = 3;

// The policies that one route runs.
struct Group {
  std::set<Reach> reach;
  std::set<Reach> cluster_wide;      // the part that ClusterPolicies ask for
  std::set<std::string> namespaces;  // of the namespaced Policies
  int timeout = 1;
  Value match_conditions;
  PolicyKind kind = PolicyKind::kClassic;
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

class Planner {
 public:
  Planner(const RegistrationOptions& options, const RegistrationInput& input)
      : options_(options), install_(options.install), input_(input), settings_(input.settings) {}

  Json resource_webhooks(bool mutating) const {
    // By kind, the failure policy's name, and the name of a policy that has a webhook to itself.
    std::map<std::tuple<PolicyKind, std::string, std::string>, Group> groups;
    for (const auto& policy : input_.policies.policies()) {
      const std::set<Reach> reach = reach_of(*policy, mutating, input_.catalog, settings_);
      if (reach.empty()) continue;
      Group& group =
          groups[{policy->kind, policy->failure_policy == FailurePolicy::kFail ? "fail" : "ignore",
                  has_own_webhook(*policy) ? policy->full_name() : ""}];
      group.kind = policy->kind;
      group.reinvoked = is_reinvoked(*policy);
      group.reach.insert(reach.begin(), reach.end());
      if (policy->ns.empty()) {
        group.cluster_wide.insert(reach.begin(), reach.end());
      } else {
        group.namespaces.insert(policy->ns);
      }
      group.timeout =
          std::clamp(policy->timeout_seconds.value_or(kDefaultTimeout), group.timeout, 30);
      if (!input_.without_conditions.contains(policy->key())) {
        group.match_conditions = policy->match_conditions;
      }
    }
    Json webhooks = Json::array();
    for (const auto& [route, group] : groups) {
      add_webhooks(webhooks, mutating, std::get<1>(route), std::get<2>(route), group);
    }
    return webhooks;
  }

  Json check_webhooks() const {
    const auto check = [this](const std::string& name, const char* path, const Json& resources,
                              const Json& cel_resources) {
      Json webhook = common(name, path, true, kDefaultTimeout);
      webhook["rules"] = {{{"apiGroups", {"kyverno.io"}},
                           {"apiVersions", {"*"}},
                           {"operations", {"CREATE", "UPDATE"}},
                           {"resources", resources},
                           {"scope", "*"}}};
      Json of_cel = webhook["rules"][0];
      of_cel["apiGroups"] = {names_of(PolicyKind::kValidating).group};
      of_cel["resources"] = cel_resources;
      webhook["rules"].push_back(of_cel);
      return webhook;
    };
    Json cel_policies = Json::array();
    for (const std::string kind :
         {"validating", "mutating", "generating", "deleting", "imagevalidating"}) {
      for (const char* prefix : {"", "namespaced"})
        cel_policies.push_back(prefix + kind + "policies");
    }
    return Json::array(
        {check("validate-policy." + install_.name + ".svc", "/check/policy",
               Json::array({"clusterpolicies", "policies", "cleanuppolicies",
                            "clustercleanuppolicies", "globalcontextentries"}),
               cel_policies),
         check(install_.service_host(), "/check/exception", Json::array({"policyexceptions"}),
               Json::array({"policyexceptions"}))});
  }

  Document configuration(const char* kind, const std::string& name, const Json& webhooks,
                         std::string_view revision) const {
    Arena arena;
    Json labels = json_of(settings_.webhook_labels.value());
    labels.update(json_of(install_.labels(arena)));
    labels["webhook.kyverno.io/managed-by"] = install_.name;
    labels["usher/namespace"] = install_.ns;
    Json annotations = json_of(settings_.webhook_annotations.value());
    annotations[kPlanAnnotation] = fingerprint(dump(webhooks));
    if (!revision.empty()) annotations[std::string(kRevisionAnnotation)] = revision;
    Json planned = {
        {"apiVersion", kApiVersion},
        {"kind", kind},
        {"metadata", {{"name", name}, {"labels", labels}, {"annotations", annotations}}}};
    if (!webhooks.empty()) planned["webhooks"] = webhooks;
    return document_of(planned);
  }

 private:
  Json common(const std::string& name, const std::string& path, bool fails_closed,
              int timeout) const {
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

  Json namespace_selector(const Group& group) const {
    std::set<std::string> left_out(settings_.exclude_namespaces.begin(),
                                   settings_.exclude_namespaces.end());
    left_out.insert(install_.ns);
    Json selector = selector_of(settings_.namespace_selector.value());
    Json& terms = selector["matchExpressions"];
    terms.push_back({{"key", kNameLabel}, {"operator", "NotIn"}, {"values", left_out}});
    if (group.cluster_wide.empty()) {
      terms.push_back({{"key", kNameLabel}, {"operator", "In"}, {"values", group.namespaces}});
    }
    return selector;
  }

  // One webhook, and a second on the same route for what a wildcard must not block while usher is
  // down. Their conditions are opposites, so a request goes to one of them.
  void add_webhooks(Json& webhooks, bool mutating, const std::string& failure,
                    const std::string& policy, const Group& group) const {
    const std::string verb = mutating ? "mutate" : "validate";
    std::string name = verb + "." + install_.name + ".svc-" + failure;
    std::string path = "/" + verb + "/" + failure;
    if (const std::string kind(names_of(group.kind).short_name); !kind.empty()) {
      name = kind + ".validate." + install_.name + ".svc-" + failure;
      path = "/" + kind + path;
    }
    if (!policy.empty()) {
      name += "-finegrained-" + name_part(policy);
      path += "/" + policy;
    }
    Json webhook = common(name, path, failure == "fail", group.timeout);
    if (mutating) webhook["reinvocationPolicy"] = group.reinvoked ? "IfNeeded" : "Never";
    webhook["rules"] = rules_for(group.reach);
    webhook["namespaceSelector"] = namespace_selector(group);
    webhook["objectSelector"] = selector_of(settings_.object_selector.value());
    add_conditions(webhook, settings_.match_conditions.value());
    add_conditions(webhook, group.match_conditions);
    add_narrowing(webhook, group);

    const ResourceList& vital = settings_.wildcard_fail_open_resources;
    std::set<Reach> named;
    bool wildcard_reaches_vital = false;
    for (const Reach& each : group.reach) {
      if (!overlaps(each, vital)) continue;
      each.named ? void(named.insert(each)) : void(wildcard_reaches_vital = true);
    }
    if (!wildcard_reaches_vital || webhook["failurePolicy"] == "Ignore") {
      return webhooks.push_back(webhook);
    }
    const std::string spared = conditions::is_in(vital) + " && !" + conditions::is_in(named);
    Json open = webhook;
    open["name"] = "open." + name;
    open["failurePolicy"] = "Ignore";
    add_condition(open, "usher/fails-open", spared);
    add_condition(webhook, "usher/fails-closed", "!(" + spared + ")");
    webhooks.push_back(webhook);
    webhooks.push_back(open);
  }

  // Keeps out what the rules let through only because they cannot say more.
  void add_narrowing(Json& webhook, const Group& group) const {
    const ResourceList& left_out = settings_.exclude_resources;
    if (std::ranges::any_of(group.reach,
                            [&](const Reach& each) { return overlaps(each, left_out); })) {
      add_condition(webhook, "usher/excluded-resources", "!" + conditions::is_in(left_out));
    }
    const bool policies_add_reach = std::ranges::any_of(group.reach, [&group](Reach each) {
      each.namespaced_only = false;
      return !group.cluster_wide.contains(each);
    });
    if (policies_add_reach && !group.cluster_wide.empty()) {
      add_condition(webhook, "usher/policy-namespaces",
                    conditions::namespace_is_in(group.namespaces) + " || " +
                        conditions::is_in(group.cluster_wide));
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

std::vector<std::string> registration_names(const Install& install) {
  return {install.name + "-resource-mutating-webhook-cfg",
          install.name + "-resource-validating-webhook-cfg",
          install.name + "-policy-validating-webhook-cfg"};
}

std::vector<Document> plan_registrations(const RegistrationOptions& options,
                                         const RegistrationInput& input) {
  const Planner planner(options, input);
  const std::vector<std::string> names = registration_names(options.install);
  return {
      planner.configuration(kMutating, names[0], planner.resource_webhooks(true), input.revision),
      planner.configuration(kValidating, names[1], planner.resource_webhooks(false),
                            input.revision),
      planner.configuration(kValidating, names[2], planner.check_webhooks(), "")};
}

Document trial_registration(Value conditions) {
  Json webhook = {{"name", "trial.usher.invalid"},
                  {"clientConfig", {{"url", "https://usher.invalid"}}},
                  {"admissionReviewVersions", {"v1"}},
                  {"sideEffects", "None"}};
  add_conditions(webhook, conditions);
  return document_of({{"apiVersion", kApiVersion},
                      {"kind", kValidating},
                      {"metadata", {{"generateName", "usher-trial-"}}},
                      {"webhooks", Json::array({webhook})}});
}

}  // namespace usher::cluster
