#include "cli/rights.h"

#include <algorithm>

#include <fmt/core.h>

#include "cluster/controllers/cleanup/cleanup_policy.h"
#include "cluster/controllers/global_context/entry_spec.h"
#include "cluster/controllers/policies/targets.h"
#include "cluster/controllers/registration/reach.h"
#include "engine/kube/plural.h"
#include "engine/kube/wildcard.h"
#include "engine/lint/placeholders.h"
#include "engine/lint/rule_parts.h"
#include "engine/lookup/api_path.h"
#include "engine/report/stored.h"
#include "engine/value/text.h"

namespace usher::cli {
namespace {

using cluster::Resource;
using lint::has_placeholder;

constexpr std::string_view kRbac = "rbac.authorization.k8s.io";

// Empty for a name that may stand for many.
std::string one_name(const Node& name) {
  const std::string text = name.text();
  return contains(text, "{{") || kube::has_wildcard(text) ? "" : text;
}

cluster::Catalog::Entry entry_for(const Resource& resource) {
  return {resource, {"get", "list", "watch", "create", "update", "patch", "delete"}, true};
}

// Every account may read these.
bool is_public(std::string_view path) {
  const std::string_view first = split(trim(path, "/"), '/')[0];
  return std::ranges::count(
             std::initializer_list<std::string_view>{"api", "apis", "openapi", "version"}, first) >
         0;
}

}  // namespace

Rights::Rights(std::span<const kube::ApiResource> known, bool with_scans)
    : with_scans_(with_scans) {
  std::ranges::transform(known, std::back_inserter(entries_), entry_for);
}

std::vector<Resource> Rights::resolve(const std::string& text, const Node& where,
                                      bool likely_namespaced) {
  kube::KindSelector selector = kube::KindSelector::parse(text);
  if (contains(text, "{{") || kube::has_wildcard(selector.kind)) {
    gaps.push_back({where.where(), fmt::format("{} may be any of many kinds", text)});
    return {};
  }
  if (where.key() == "kind" && text.starts_with("v1/")) selector.group.clear();
  std::vector<Resource> found;
  for (const cluster::Catalog::Entry& entry : entries_) {
    const auto is_same = [&](const Resource& other) {
      return other.group == entry.resource.group && other.plural == entry.resource.plural;
    };
    if (selector.matches(entry.resource.gvk(), entry.resource.subresource) &&
        std::ranges::none_of(found, is_same)) {
      found.push_back(entry.resource);
    }
  }
  if (!found.empty()) return found;
  if (selector.group.empty() || kube::has_wildcard(selector.group)) {
    gaps.push_back(
        {where.where(),
         fmt::format(
             "the group of {} is not known; write GROUP/VERSION/KIND, or add --crds or --cluster",
             text)});
    return {};
  }
  found.push_back({selector.group, selector.version, selector.kind,
                   kube::likely_plural(selector.kind), selector.subresource, likely_namespaced});
  entries_.push_back(entry_for(found[0]));
  guesses.push_back(
      {where.where(), fmt::format("{} has no CRD here, so its resource is taken to be {}",
                                  selector.kind, found[0].plural)});
  return found;
}

std::vector<Resource> Rights::resolve_written(const Node& owner, bool likely_namespaced) {
  const std::string version = owner["apiVersion"].text();
  return resolve((version.empty() ? "" : version + "/") + owner["kind"].text(), owner["kind"],
                 likely_namespaced);
}

void Rights::need(std::initializer_list<const char*> verbs, const std::vector<Resource>& resources,
                  const std::string& name) {
  for (const Resource& resource : resources) {
    for (const char* verb : verbs) role.add({verb, resource, "", name});
  }
}

Result<void> Rights::add_policy(const Policy& policy) {
  if (policy.kind != PolicyKind::kClassic) {
    add_cel_policy(policy);
    return {};
  }
  for (const Rule& rule : policy.rules) add_rule(policy, rule);
  // These are what usher demands when the policy is applied.
  USHER_TRY(const auto needs, cluster::needs_of(policy, cluster::Catalog(entries_)));
  for (const cluster::Access& access : needs.accesses) role.add(access);
  return {};
}

void Rights::add_rule(const Policy& policy, const Rule& rule) {
  const auto matched = [&] {
    std::vector<Resource> all;
    for (const Node& kind : lint::kinds_in(rule.source["match"])) {
      for (Resource& resource : resolve(kind.text(), kind)) {
        resource.subresource.clear();
        all.push_back(std::move(resource));
      }
    }
    return all;
  };
  add_lookups(rule.source);
  add_expressions(rule);
  if (rule.type == RuleType::kValidate || rule.type == RuleType::kMutate) {
    const bool scanned = with_scans_ && report::is_scanned(policy, rule);
    if (scanned || rule.source["validate"]["unique"]) need({"get", "list", "watch"}, matched());
    return;
  }
  // The generator acts on a trigger only once it has seen it stored.
  const std::vector<Resource> triggers = matched();
  need({"get"}, triggers);
  if (rule.applies_to_existing) need({"list"}, triggers);
  if (rule.synchronize) need({"list", "watch"}, triggers);

  const Node generate = rule.source["generate"];
  for (const Node& recipe :
       generate["foreach"] ? generate["foreach"].items() : std::vector{generate}) {
    if (recipe) add_generation(rule, recipe);
  }
  for (const Node& target : rule.source["mutate"]["targets"].items()) {
    for (Resource& resource : resolve_written(target, true)) {
      resource.subresource.clear();
      const auto is_many = [&](const char* key) {
        return target[key].text().empty() ||
               (one_name(target[key]).empty() && !contains(target[key].text(), "{{"));
      };
      const bool listed =
          is_many("name") || (resource.namespaced && policy.ns.empty() && is_many("namespace"));
      need({listed ? "list" : "get"}, {resource}, listed ? "" : one_name(target["name"]));
    }
  }
}

void Rights::add_generation(const Rule& rule, const Node& recipe) {
  std::vector<Resource> made;
  for (const Node& kind : recipe["cloneList"]["kinds"].items()) {
    std::ranges::move(resolve(kind.text(), kind), std::back_inserter(made));
  }
  need({"list"}, made);
  if (made.empty() && recipe["kind"])
    made = resolve_written(recipe, !recipe["namespace"].text().empty());
  if (rule.synchronize) need({"list", "watch"}, made);

  // RBAC lets nobody hand out rights that they lack, without one of these two verbs.
  for (const Resource& resource : made) {
    if (resource.group != kRbac) continue;
    const Node granted = recipe["data"]["roleRef"];
    if (resource.kind.ends_with("Binding") && !one_name(granted["name"]).empty()) {
      need({"bind"},
           resolve(fmt::format("{}/v1/{}", kRbac, granted["kind"].text()), granted["kind"]),
           granted["name"].text());
    } else {
      gaps.push_back(
          {recipe["kind"].where(),
           fmt::format("to write this {}, usher must itself have the rights that it grants",
                       resource.kind)});
    }
  }
}

void Rights::add_lookups(const Node& owner) {
  for (const Node& entry : owner["context"].items()) {
    if (const Node map = entry["configMap"])
      need({"get"}, resolve("v1/ConfigMap", map["kind"]), one_name(map["name"]));
    add_call(entry["apiCall"]);
  }
  for (const char* key : {"validate", "mutate", "generate"}) {
    if (owner[key]) add_lookups(owner[key]);
  }
  for (const char* key : {"foreach", "targets"}) {
    for (const Node& inner : owner[key].items()) add_lookups(inner);
  }
}

void Rights::add_call(const Node& call) {
  const Node written = call["urlPath"];
  if (written.text().empty()) return;
  const std::string url = lint::with_placeholders(written.text());
  const bool posts = call["method"].text() == "POST";
  const auto path = ApiPath::parse(url);
  const std::string bare = url.substr(0, url.find('?'));
  if (has_placeholder(path ? path->group + path->plural + path->subresource : bare)) {
    gaps.push_back({written.where(), "a variable picks the resource that this call reads"});
  } else if (path) {
    const Resource resource{.group = path->group,
                            .plural = path->plural,
                            .subresource = std::string(split(path->subresource, '/')[0])};
    need({posts                ? "create"
          : path->name.empty() ? "list"
                               : "get"},
         {resource}, has_placeholder(path->name) ? "" : path->name);
  } else if (posts || !is_public(bare)) {
    role.add_url(posts ? "post" : "get", bare.starts_with('/') ? bare : "/" + bare);
  }
}

Result<void> Rights::add_cleanup_policy(const Node& document) {
  USHER_TRY(const auto policy, cluster::CleanupPolicy::compile(document));
  for (const Node& kind : lint::kinds_in(document["spec"]["match"])) resolve(kind.text(), kind);
  for (const cluster::Access& access : policy.rights(cluster::Catalog(entries_))) role.add(access);
  add_lookups(document["spec"]);
  return {};
}

Result<void> Rights::add_global_entry(const Node& document) {
  USHER_TRY(const auto entry, cluster::GlobalEntrySpec::compile(document));
  if (entry.watched)
    need({"list", "watch"}, {{.group = entry.watched->group, .plural = entry.watched->plural}});
  add_call(document["spec"]["apiCall"]);
  return {};
}

}  // namespace usher::cli
