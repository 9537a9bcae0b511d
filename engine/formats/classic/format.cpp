#include "engine/formats/classic/format.h"

#include <algorithm>

#include <fmt/core.h>

#include "engine/formats/cel/essence.h"
#include "engine/formats/cel/kyverno.h"
#include "engine/formats/classic/cleanup.h"
#include "engine/formats/classic/cluster_checks.h"
#include "engine/formats/classic/denial.h"
#include "engine/formats/classic/global_entry.h"
#include "engine/formats/classic/native.h"
#include "engine/formats/classic/policy.h"
#include "engine/formats/classic/screen.h"
#include "engine/formats/classic/status.h"
#include "engine/kube/offspring.h"
#include "engine/kube/plural.h"
#include "engine/kube/pod_template.h"
#include "engine/value/build.h"

namespace usher::classic {
namespace {

using Role = DocumentKind::Role;
using Runner = DocumentKind::Runner;

// The conditions under which an object is the controller, or one that it has made.
Value is_among(const kube::Offspring& offspring, Arena& arena) {
  const auto fits = [&](std::string_view kind_and_name) {
    const std::string key = fmt::format(
        "{{{{ regex_match('{}', join('/', (request.object || request.oldObject).{} || `[]`)) }}}}",
        offspring.owners, kind_and_name);
    return make_object({{"key", make_string(key, arena)},
                        {"operator", Value::string("Equals")},
                        {"value", Value::boolean(true)}},
                       arena);
  };
  const Value either = make_array({fits("[kind, metadata.name || '']"),
                                   fits("metadata.ownerReferences[?controller].[kind, name][]")},
                                  arena);
  return make_object({{"any", either}}, arena);
}

class ClassicFormat final : public Format {
 public:
  ClassicFormat() {
    for (const std::string_view name : {"ClusterPolicy", "Policy"}) {
      add({.version = "v1",
           .name = name,
           .namespaced = name == "Policy",
           .family = "ClusterPolicy",
           .names_rules = true,
           .generates = true,
           .required = true,
           .demands_rights = true});
    }
    for (const std::string_view name : {"CleanupPolicy", "ClusterCleanupPolicy"}) {
      add({.version = "v2",
           .name = name,
           .namespaced = name == "CleanupPolicy",
           .runner = Runner::kSchedule,
           .family = "ClusterCleanupPolicy",
           .prefix = "cleanup",
           .demands_rights = true});
    }
    // The one version that the CRDs of every Kyverno release serve too.
    add({.version = "v2alpha1",
         .name = "GlobalContextEntry",
         .role = Role::kData,
         .runs_offline = false});
    add({.version = "v2", .name = "PolicyException", .namespaced = true, .role = Role::kException});
  }

  std::span<const DocumentKind> kinds() const override { return kinds_; }

  Result<void> check_stray(const Node& document) const override {
    const auto [group, version, kind] = kube::gvk_of(document.value());
    std::vector<std::string_view> names{"UpdateRequest"};
    for (const DocumentKind& each : kinds_) names.push_back(each.name);
    const bool is_known = std::ranges::count(names, kind) > 0;
    if (group == kinds_.front().group && !is_known) {
      return fail(document["kind"].where(), fmt::format("unknown kind \"{}\" in kyverno.io{}", kind,
                                                        did_you_mean(kind, names)));
    }
    const Value spec = document.value()["spec"];
    const bool has_policy_rules = std::ranges::any_of(spec["rules"].items(), [](Value rule) {
      return rule.find("validate") != nullptr || rule.find("mutate") != nullptr ||
             rule.find("generate") != nullptr || rule.find("verifyImages") != nullptr;
    });
    if (has_policy_rules && (kind.empty() || is_known)) {
      return fail(
          document[kind.empty() ? "kind" : "apiVersion"].where(),
          "a policy needs `apiVersion: kyverno.io/v1`, and `kind: ClusterPolicy` or `Policy`");
    }
    if (kind == "PolicyException" && spec.find("exceptions") != nullptr)
      return fail(document["apiVersion"].where(), "an exception needs `apiVersion: kyverno.io/v2`");
    return {};
  }

  Result<void> check_shape(const Unit& unit) const override {
    const std::string_view version = kube::gvk_of(unit.document.value()).version;
    if (unit.kind.names_rules && version != "v1" && version != "v2beta1") {
      return fail(unit.document["apiVersion"].where(),
                  "expected a ClusterPolicy or a Policy, in kyverno.io/v1 or kyverno.io/v2beta1");
    }
    return cel_format::policy_shapes().check(unit.document, unit.kind.name);
  }

  Result<Product> compile(const Unit& unit) const override {
    Product product;
    if (unit.kind.role == Role::kException) {
      USHER_TRY(product.exception, compile_exception(unit));
    } else if (unit.kind.role == Role::kData) {
      USHER_TRY(GlobalEntrySpec entry, compile_global_entry(unit));
      product.entry = std::make_shared<const GlobalEntrySpec>(std::move(entry));
    } else {
      USHER_TRY(Policy policy, unit.kind.runner == Runner::kSchedule ? compile_cleanup(unit)
                                                                     : compile_policy(unit));
      product.policy = std::make_shared<Policy>(std::move(policy));
    }
    return product;
  }

  Policy salvage(const Unit& unit) const override { return salvage_policy(unit); }

  std::unique_ptr<const Screen> screen(std::span<const Screen::Member> members) const override {
    return make_screen(members);
  }

  Result<std::vector<Diagnostic>> check_update(const Policy& policy, Value old) const override {
    return check_generate_update(policy.source["spec"], old["spec"]);
  }

  Value essence(const Policy& policy, Arena& arena) const override {
    return cel_format::essence_of(policy.source.value(), arena);
  }

  std::string_view rule_name(const RuleResult& result) const override { return result.rule->name; }

  std::string pass_message(const RuleResult& result) const override {
    if (result.rule->type != RuleType::kValidate) return {};
    const Value validate = result.rule->source.value()["validate"];
    if (validate["foreach"].size() > 0) return "rule passed";
    const bool capital = !validate["podSecurity"].is_null() || !validate["assert"].is_null() ||
                         !validate["cel"].is_null();
    return fmt::format("{}alidation rule '{}' passed.", capital ? 'V' : 'v', result.rule->name);
  }

  std::string warning(const RuleResult& result) const override {
    return fmt::format("policy {}.{}: {}", result.policy->name, result.rule->name,
                       result.describe());
  }

  std::string denial(const kube::Request& request,
                     std::span<const RuleResult* const> blocking) const override {
    return denial_message(request, blocking);
  }

  Value status(const Policy& policy, Value stored, const Standing& standing,
               Arena& arena) const override {
    return status_patch(policy, stored, standing, arena);
  }

  StatusSeen read_status(const Policy& policy, Value stored) const override {
    return status_seen(policy, stored);
  }

  Result<NativeForm> native_form(const Policy& policy, Exceptions exceptions,
                                 std::span<const kube::ApiResource> served,
                                 Arena& arena) const override {
    return classic::native_form(policy, exceptions, served, arena);
  }

  Value exception_for(const RuleResult& result, Value resource, Arena& arena) const override {
    const auto list_of = [&](const std::vector<std::string>& texts) {
      ArrayBuilder items(arena);
      for (const std::string& text : texts) items.push(make_string(text, arena));
      return items.build();
    };
    ArrayBuilder filters(arena);
    const auto add = [&](const std::vector<std::string>& kinds, const std::string& name,
                         Value labels) {
      ObjectBuilder match(arena);
      match.add("kinds", list_of(kinds));
      if (!name.empty()) match.add("names", list_of({name}));
      if (const auto ns = kube::namespace_of(resource); !ns.empty())
        match.add("namespaces", list_of({std::string(ns)}));
      if (labels.size() > 0) match.add("selector", make_object({{"matchLabels", labels}}, arena));
      filters.push(make_object({{"resources", match.build()}}, arena));
    };
    const std::string kind(resource["kind"].as_string());
    const std::string name(kube::shown_name_of(resource));
    const bool is_prefix = kube::name_of(resource).empty();
    add({kind}, is_prefix ? name + "*" : name, {});
    std::vector<std::string> rules{result.rule->name};
    const std::optional<kube::Offspring> offspring = kube::offspring_of(resource);
    if (offspring) {
      add(offspring->kinds, "", {});
    } else if (result.rule->is_autogen()) {
      // What a manifest will make is named after it, and has its template's labels.
      const std::string made = name + (is_prefix ? "*" : "-*");
      const Value labels =
          kube::labels_of(kube::template_in(resource, kube::template_path_of(kind)));
      add({"Pod"}, made, labels);
      if (kind == "CronJob") add({"Job"}, made, labels);
      if (kind == "Deployment" || kube::builtin_schema(kube::gvk_of(resource)) == nullptr)
        add({"ReplicaSet"}, made, labels);
    }
    if (filters.size() > 1) {
      for (const Rule& rule : result.policy->rules) {
        if (rule.author_name == result.rule->author_name && &rule != result.rule &&
            !rule.pins_images)
          rules.push_back(rule.name);
      }
    }
    const Value named = make_object(
        {{"policyName", Value::string(result.policy->excepted_as)}, {"ruleNames", list_of(rules)}},
        arena);
    Value spec = make_object(
        {{"exceptions", make_array({named}, arena)},
         {"match", make_object({{filters.size() > 1 ? "any" : "all", filters.build()}}, arena)}},
        arena);
    if (offspring) spec = with(spec, "conditions", is_among(*offspring, arena), arena);
    return make_object({{"apiVersion", Value::string("kyverno.io/v2beta1")},
                        {"kind", Value::string("PolicyException")},
                        {"spec", spec}},
                       arena);
  }

 private:
  void add(DocumentKind kind) {
    kind.format = this;
    kind.group = "kyverno.io";
    kind.plural = kube::likely_plural(kind.name);
    kind.report_source = "kyverno";
    kinds_.push_back(std::move(kind));
  }

  std::vector<DocumentKind> kinds_;
};

}  // namespace

const Format& format() {
  static const ClassicFormat the_format;
  return the_format;
}

}  // namespace usher::classic
