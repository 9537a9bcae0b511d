#include "cluster/controllers/policies/store.h"

#include <algorithm>

#include <fmt/core.h>

#include "engine/kube/object.h"
#include "engine/kube/wildcard.h"
#include "engine/value/build.h"
#include "engine/value/json.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace usher::cluster {
namespace {

using namespace std::chrono_literals;

// A review that an API server sent by the previous registration has arrived by then.
constexpr auto kTimeForRequestsUnderWay = 1s;

metrics::Family<metrics::Gauge> policy_count("usher_policies", "Policies that this replica serves.",
                                             {"state"});

std::shared_ptr<const Policy> compile_policy(const Node& node) {
  const auto policy = Policy::compile(node, {.api_server_matches_conditions = true});
  if (policy) return *policy;
  log::error("a stored policy does not compile", {{"error", to_string(policy.error())}});
  return Policy::broken(node, policy.error());
}

std::shared_ptr<const PolicyException> compile_exception(const Node& node) {
  const auto exception = PolicyException::compile(node);
  if (exception) return *exception;
  log::error("a stored exception does not compile, and excepts nothing",
             {{"error", to_string(exception.error())}});
  return nullptr;
}

// Compiles those of `stored` that `memory` lacks, and forgets those that are gone.
template <class Memory>
auto compile_all(const std::vector<Document>& stored, Memory& memory, auto compile,
                 std::string& revisions) {
  Memory next;
  std::vector<decltype(compile(Node()))> results;
  for (const Document& object : stored) {
    const Value metadata = object["metadata"];
    const std::string uid(metadata["uid"].as_string());
    auto& entry = next[uid] = memory[uid];
    if (!same_content(entry.stored.value(), object.value())) {
      entry.result = compile(stored_node(object.value()));
      entry.revision = fingerprint(fmt::format("{} {} {} {}", uid, metadata["generation"].as_int(),
                                               to_json(metadata["labels"], kGoJson),
                                               to_json(metadata["annotations"], kGoJson)));
    }
    entry.stored = object;
    revisions += entry.revision;
    if (entry.result) results.push_back(entry.result);
  }
  memory = std::move(next);
  return results;
}

bool shares_route(const Policy& policy) { return policy.match_conditions.size() == 0; }

void add_former_routes(const PolicySet& before, InForce& after) {
  for (const auto& policy : after.policies->policies()) {
    const Policy* old = before.find(policy->key());
    if (old != nullptr && shares_route(*old) &&
        (!shares_route(*policy) || old->failure_policy != policy->failure_policy)) {
      after.former_routes.emplace(old->failure_policy, policy->key());
    }
  }
}

}  // namespace

Resource policy_resource(bool namespaced) {
  return namespaced ? namespaced_resource("kyverno.io/v1", "Policy", "policies")
                    : cluster_resource("kyverno.io/v1", "ClusterPolicy", "clusterpolicies");
}

Node stored_node(Value object) {
  Arena arena;
  const Value metadata = without(object["metadata"], "managedFields", arena);
  const Value bare = with(without(object, "status", arena), "metadata", metadata, arena);
  const std::string_view ns = kube::namespace_of(object);
  return {Document::copy_of(bare), fmt::format("{} {}{}{}", object["kind"].as_string(), ns,
                                               ns.empty() ? "" : "/", kube::name_of(object))};
}

bool same_content(Value a, Value b) {
  return a.same_as(b) || (kube::uid_of(a) == kube::uid_of(b) &&
                          a["metadata"]["generation"] == b["metadata"]["generation"] &&
                          kube::labels_of(a) == kube::labels_of(b) &&
                          kube::annotations_of(a) == kube::annotations_of(b));
}

bool accepts_exceptions(const std::vector<std::string>& namespaces, std::string_view ns) {
  return std::ranges::any_of(
      namespaces, [ns](const std::string& pattern) { return kube::wildcard_match(pattern, ns); });
}

PolicyStore::PolicyStore(Cluster& cluster, Install install,
                         std::vector<std::string> exception_namespaces, Registrar& registrar)
    : install_(std::move(install)),
      exception_namespaces_(std::move(exception_namespaces)),
      registrar_(registrar),
      cluster_policies_(cluster.caches.watch({policy_resource(false)})),
      policies_(cluster.caches.watch({policy_resource(true)})),
      exceptions_(cluster.caches.watch(
          {namespaced_resource("kyverno.io/v2", "PolicyException", "policyexceptions")})),
      config_map_(
          cluster.caches.watch({.resource = namespaced_resource("v1", "ConfigMap", "configmaps"),
                                .ns = install_.ns,
                                .field_selector = "metadata.name=" + install_.name})) {}

std::shared_ptr<const InForce> PolicyStore::current() const {
  const std::scoped_lock lock(mutex_);
  return current_;
}

void PolicyStore::run(const std::stop_token& stop,
                      const std::function<void(const std::shared_ptr<const InForce>&)>& on_change) {
  const std::string key = "policies";
  WorkQueue queue({.name = key});
  const auto wake = [&] { queue.add(key); };
  std::vector<Subscription> subscriptions = registrar_.subscribe(wake);
  for (const auto& cache : {cluster_policies_, policies_, exceptions_, config_map_}) {
    subscriptions.push_back(cache->subscribe([&wake](const Change&) { wake(); }, wake));
  }
  wake();
  queue.run(stop, 1, [&](const std::string&) -> Result<void> {
    if (const auto next = loaded() ? next_state() : nullptr) {
      {
        const std::scoped_lock lock(mutex_);
        current_ = next;
      }
      on_change(next);
    }
    if (!current() || !current()->former_routes.empty()) queue.add_after(key, 200ms);
    return {};
  });
}

bool PolicyStore::loaded() const {
  // A cluster without the CRD has no exceptions, which errs on the side of enforcing.
  const std::optional<ApiError> error = exceptions_->error();
  const bool exceptions_known = exceptions_->synced() || (error && error->not_found());
  return current() != nullptr || (cluster_policies_->synced() && policies_->synced() &&
                                  config_map_->synced() && exceptions_known);
}

// Null when nothing changed.
std::shared_ptr<const InForce> PolicyStore::next_state() {
  std::vector<Document> stored = cluster_policies_->list();
  std::ranges::move(policies_->list(), std::back_inserter(stored));
  std::vector<Document> stored_exceptions = exceptions_->list();
  std::erase_if(stored_exceptions, [this](const Document& exception) {
    return !accepts_exceptions(exception_namespaces_, kube::namespace_of(exception.value()));
  });
  std::string revisions;
  auto policies = compile_all(stored, compiled_policies_, compile_policy, revisions);
  auto exceptions =
      compile_all(stored_exceptions, compiled_exceptions_, compile_exception, revisions);

  const std::shared_ptr<const InForce> before = current();
  InForce next = before ? *before : InForce();
  next.settings = read_settings();
  if (std::string revision = fingerprint(revisions); revision != next.revision) {
    const auto broken =
        std::ranges::count_if(policies, [](const auto& each) { return each->fault.has_value(); });
    policy_count.with({"broken"}).set(broken);
    policy_count.with({"compiled"}).set(std::ssize(policies) - broken);
    log::info(
        "loaded policies",
        {{"policies", policies.size()}, {"exceptions", exceptions.size()}, {"revision", revision}});
    next.revision = std::move(revision);
    registered_since_.reset();
    next.policies = std::make_shared<const PolicySet>(std::move(policies), std::move(exceptions));
    if (before) add_former_routes(*before->policies, next);
  }
  if (registrar_.registered_revision() != next.revision) {
    registered_since_.reset();
  } else if (!registered_since_) {
    registered_since_ = Clock::now();
  } else if (Clock::now() > *registered_since_ + kTimeForRequestsUnderWay) {
    next.former_routes.clear();
  }

  if (before && next.policies == before->policies && next.settings == before->settings &&
      next.former_routes == before->former_routes) {
    return nullptr;
  }
  return std::make_shared<const InForce>(std::move(next));
}

std::shared_ptr<const Settings> PolicyStore::read_settings() {
  const Document config_map = config_map_->find(install_.ns, install_.name).value_or(Document());
  const std::shared_ptr<const InForce> before = current();
  if (before && config_map["data"] == settings_data_.value()) return before->settings;
  settings_data_ = config_map.part(config_map["data"]);
  auto settings = std::make_shared<const Settings>(Settings::from_config_map(config_map["data"]));
  for (const std::string& problem : settings->problems) {
    log::warn("a key of the ConfigMap has no effect", {{"problem", problem}});
  }
  return settings;
}

}  // namespace usher::cluster
