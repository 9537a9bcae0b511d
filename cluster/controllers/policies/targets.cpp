#include "cluster/controllers/policies/targets.h"

#include <algorithm>

#include <fmt/core.h>

#include "engine/kube/wildcard.h"
#include "engine/policy/unique.h"
#include "engine/value/text.h"

namespace usher::cluster {
namespace {

bool has_variable(std::string_view text) { return contains(text, "{{"); }

// A name that may stand for many is asked about as all.
std::string literal_or_all(const Node& name) {
  const std::string text = name.text();
  return has_variable(text) || kube::has_wildcard(text) ? "" : text;
}

// The places in a rule's `generate` that each describe what to make.
std::vector<Node> generate_patterns(const Node& generate) {
  return generate["foreach"] ? generate["foreach"].items() : std::vector{generate};
}

class NeedsFinder {
 public:
  NeedsFinder(const Policy& policy, const Catalog& catalog) : policy_(policy), catalog_(catalog) {}

  Result<TargetNeeds> find() {
    for (const Rule& rule : policy_.rules) {
      if (rule.is_autogen()) continue;
      if (is_unique(rule)) add_watches(rule);
      if (rule.type == RuleType::kGenerate) {
        for (const Node& pattern : generate_patterns(rule.source["generate"])) {
          USHER_CHECK(add_generate(rule, pattern));
        }
      } else if (rule.type == RuleType::kMutateExisting) {
        for (const Node& target : rule.source["mutate"]["targets"].items()) {
          USHER_CHECK(add_mutate_target(target));
        }
      }
    }
    return std::move(needs_);
  }

 private:
  // Nothing for a kind that cannot be known now.
  Result<std::optional<Resource>> resolve(const Node& where, const std::string& api_version,
                                          const std::string& kind) {
    const std::string text = api_version.empty() ? kind : api_version + "/" + kind;
    if (has_variable(text) || kube::has_wildcard(text)) return std::nullopt;
    std::optional<Resource> resource = catalog_.find(api_version, kind);
    if (!resource) {
      const std::vector<Resource> served = catalog_.matching(kube::KindSelector::parse(text));
      if (!served.empty()) resource = served.front();
    }
    if (!resource) {
      needs_.warnings.push_back(
          {where.where(), fmt::format("the cluster does not serve {}, so usher cannot check that "
                                      "it may write it",
                                      text)});
    } else if (!resource->namespaced && !policy_.ns.empty()) {
      return fail(where.where(),
                  fmt::format("a Policy cannot write {}, which is cluster-scoped", text));
    }
    return resource;
  }

  void need(std::initializer_list<const char*> verbs, const Resource& resource, const Node& place) {
    const std::string ns = policy_.ns.empty() ? literal_or_all(place["namespace"]) : policy_.ns;
    for (const char* verb : verbs) {
      needs_.accesses.push_back(
          {verb, resource, resource.namespaced ? ns : "", literal_or_all(place["name"])});
    }
  }

  static Result<void> check_namespace(const Node& place, const Resource& resource) {
    if (place["namespace"].text().empty() != resource.namespaced) return {};
    return fail(place["namespace"].where(),
                fmt::format(fmt::runtime(resource.namespaced
                                             ? "{} is namespaced, so a namespace is required"
                                             : "{} is cluster-scoped, so it takes no namespace"),
                            resource.kind));
  }

  Result<void> add_generate(const Rule& rule, const Node& pattern) {
    const Node list = pattern["cloneList"];
    const Node source = list["kinds"] ? list : pattern["clone"];
    for (const Node& kind : list["kinds"] ? list["kinds"].items() : std::vector{pattern["kind"]}) {
      USHER_TRY(const std::optional<Resource> resource,
                resolve(kind, list["kinds"] ? "" : pattern["apiVersion"].text(), kind.text()));
      if (!resource) continue;
      if (!list["kinds"] || resource->namespaced) USHER_CHECK(check_namespace(pattern, *resource));
      if (list["kinds"]) USHER_CHECK(check_namespace(list, *resource));
      need({"get", "create"}, *resource, pattern);
      if (rule.synchronize) need({"update", "delete"}, *resource, pattern);
      if (policy_.server_side_apply) need({"patch"}, *resource, pattern);
      if (source.value().size() > 0) need({"get"}, *resource, source);
    }
    return {};
  }

  void add_watches(const Rule& rule) {
    for (const match::Interest& interest : rule.interests) {
      for (const Resource& resource : catalog_.matching(interest.kind)) {
        for (const char* verb : {"get", "list", "watch"}) {
          needs_.accesses.push_back({verb, resource, resource.namespaced ? policy_.ns : "", ""});
        }
      }
    }
  }

  Result<void> add_mutate_target(const Node& target) {
    USHER_TRY(const std::optional<Resource> resource,
              resolve(target["kind"], target["apiVersion"].text(), target["kind"].text()));
    if (resource) need({"get", "update"}, *resource, target);
    return {};
  }

  const Policy& policy_;
  const Catalog& catalog_;
  TargetNeeds needs_;
};

bool synchronizes(Value rule) { return rule["generate"]["synchronize"].as_bool(); }

// Equal, where an empty part counts as an absent one: clients and CRDs differ in which they write.
bool says_the_same(Value a, Value b) {
  if (a.is_array() && b.is_array()) return std::ranges::equal(a.items(), b.items(), says_the_same);
  if (!a.is_object() && !b.is_object()) {
    return a == b || (a.size() + b.size() == 0 && (a.is_array() || b.is_array()));
  }
  const auto agrees_with = [](Value other) {
    return [other](const Member& each) { return says_the_same(each.value, other[each.key]); };
  };
  return (a.is_null() || b.is_null() || a.type() == b.type()) &&
         std::ranges::all_of(a.members(), agrees_with(b)) &&
         std::ranges::all_of(b.members(), [a](const Member& each) {
           return a.find(each.key) != nullptr || says_the_same({}, each.value);
         });
}

// The first field of `generate`, or of its foreach, that names another object than `old` did.
std::optional<Node> changed_target(const Node& generate, Value old) {
  for (const char* field : {"apiVersion", "kind", "namespace", "name", "clone", "cloneList"}) {
    if (!says_the_same(old[field], generate.value()[field])) return generate[field];
  }
  const std::vector<Node> entries = generate["foreach"].items();
  if (entries.size() != old["foreach"].size()) return generate["foreach"];
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (auto changed = changed_target(entries[i], old["foreach"].items()[i])) return changed;
  }
  return std::nullopt;
}

}  // namespace

Result<TargetNeeds> needs_of(const Policy& policy, const Catalog& catalog) {
  return NeedsFinder(policy, catalog).find();
}

Result<std::vector<Diagnostic>> check_generate_update(const Node& spec, Value old_spec) {
  const auto refusal = [](const Node& where) {
    return fail(where.where(),
                "changes of immutable fields of a rule spec in a generate rule is disallowed: "
                "while it has synchronize: true, its name, match, exclude and preconditions decide "
                "what is deleted; turn synchronize off for the change");
  };
  const auto named_like = [](Value rule, Value rules) {
    const auto items = rules.items();
    const auto found =
        std::ranges::find(items, rule["name"], [](Value each) { return each["name"]; });
    return found == items.end() ? Value() : *found;
  };

  std::vector<Diagnostic> warnings;
  for (const Node& rule : spec["rules"].items()) {
    if (!rule["generate"]) continue;
    const Value old = named_like(rule.value(), old_spec["rules"]);
    const auto was_renamed = [&](Value other) {
      return synchronizes(other) && named_like(other, spec.value()["rules"]).is_null() &&
             says_the_same(other["generate"], rule.value()["generate"]);
    };
    if (old.is_null()) {
      if (std::ranges::any_of(old_spec["rules"].items(), was_renamed)) return refusal(rule["name"]);
      continue;
    }
    // With a new target the rule lets go of what it made, so a new match deletes nothing.
    if (const std::optional<Node> changed = changed_target(rule["generate"], old["generate"])) {
      warnings.push_back(
          {changed->where(),
           "no synchronization will be performed to the old target resource upon policy updates"});
      continue;
    }
    for (const char* field : {"match", "exclude", "preconditions"}) {
      if (synchronizes(old) && synchronizes(rule.value()) &&
          !says_the_same(old[field], rule.value()[field])) {
        return refusal(rule[field]);
      }
    }
  }
  return warnings;
}

}  // namespace usher::cluster
