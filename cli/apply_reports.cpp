#include <cctype>
#include <chrono>
#include <map>

#include <fmt/core.h>

#include "cli/apply_output.h"
#include "engine/kube/object.h"
#include "engine/value/build.h"
#include "engine/value/json.h"
#include "engine/value/text.h"
#include "engine/value/yaml.h"

namespace usher::cli {
namespace {

// Builds an object without the strings that are empty.
class Fields : public ObjectBuilder {
 public:
  explicit Fields(Arena& arena) : ObjectBuilder(arena), arena_(arena) {}
  void text(std::string_view key, std::string_view value) {
    if (!value.empty()) add(key, make_string(value, arena_));
  }

 private:
  Arena& arena_;
};

Value reference_to(Value object, Arena& arena) {
  Fields reference(arena);
  reference.text("apiVersion", object["apiVersion"].as_string());
  reference.text("kind", object["kind"].as_string());
  reference.text("namespace", kube::namespace_of(object));
  reference.text("name", kube::name_of(object));
  reference.text("uid", kube::uid_of(object));
  return reference.build();
}

Value properties_of(const RuleResult& result, Arena& arena) {
  const Value rule = result.rule->source.value();
  Fields properties(arena);
  properties.text("process", "background scan");
  properties.append(rule["reportProperties"].members());
  std::vector<std::string_view> exceptions;
  exceptions.reserve(result.exceptions.size());
  for (const PolicyException* exception : result.exceptions) exceptions.push_back(exception->name);
  properties.text("exceptions", join(exceptions, ","));
  if (!result.violations.empty()) {
    properties.text("standard", rule["validate"]["podSecurity"]["level"].as_string());
    properties.text("version", rule["validate"]["podSecurity"]["version"].as_string());
    properties.text("path", result.violations[0].path);
    properties.text("expected", result.violations[0].expected);
    properties.text("actual", result.violations[0].actual);
  }
  return properties.build_unique();
}

Value report_row(Value resource, const RuleResult& result, std::string_view verdict,
                 Value timestamp, Arena& arena) {
  const Value annotations = kube::annotations_of(result.policy->source.value());
  Fields row(arena);
  row.text("source", result.policy->report_source());
  // The namespace as written, which Kyverno shows even on a cluster-wide CEL kind.
  const bool ignores_namespace =
      result.policy->kind == PolicyKind::kClassic && result.policy->ns.empty();
  const std::string_view ns =
      ignores_namespace ? "" : kube::namespace_of(result.policy->source.value());
  row.text("policy", fmt::format("{}{}{}", ns, ns.empty() ? "" : "/", result.policy->name));
  row.text("rule", result.rule_name());
  row.text("category", annotations["policies.kyverno.io/category"].as_string());
  row.text("severity", annotations["policies.kyverno.io/severity"].as_string());
  row.add("timestamp", timestamp);
  row.text("result", verdict);
  row.add("scored", Value::boolean(result.policy->scored));
  row.add("resources", make_array({reference_to(resource, arena)}, arena));
  row.text("message", result.describe());
  row.add("properties", properties_of(result, arena));
  return row.build();
}

struct Report {
  Tally tally;
  std::vector<Value> rows;
};

Value report_object(const std::string& ns, const std::string& name, const Report& report,
                    Arena& arena) {
  Fields metadata(arena);
  metadata.text("name", name);
  metadata.text("namespace", ns);
  const Value summary = make_object({{"pass", Value::integer(report.tally.pass)},
                                     {"fail", Value::integer(report.tally.fail)},
                                     {"warn", Value::integer(report.tally.warn)},
                                     {"error", Value::integer(report.tally.error)},
                                     {"skip", Value::integer(report.tally.skip)}},
                                    arena);
  return make_object({{"kind", Value::string(ns.empty() ? "ClusterReport" : "PolicyReport")},
                      {"apiVersion", Value::string("openreports.io/v1alpha1")},
                      {"metadata", metadata.build()},
                      {"source", Value::string("")},
                      {"summary", summary},
                      {"results", Value::array(report.rows)}},
                     arena);
}

Value exception_for(Value resource, const RuleResult& result, std::string_view name,
                    std::string_view ttl, Arena& arena) {
  const auto list_of = [&](std::string_view text) {
    return make_array({make_string(text, arena)}, arena);
  };
  const auto only = [&](std::initializer_list<Member> members) {
    return make_array({make_object(members, arena)}, arena);
  };
  Fields metadata(arena);
  metadata.text("name", name);
  if (!ttl.empty()) {
    metadata.add("labels", make_object({{"cleanup.kyverno.io/ttl", Value::string(ttl)}}, arena));
  }
  if (result.policy->kind != PolicyKind::kClassic) {
    const Value policy = result.policy->source.value();
    std::string test =
        fmt::format("object.kind == {} && request.name == {}", to_json(resource["kind"]),
                    to_json(Value::string(kube::name_of(resource))));
    if (!kube::namespace_of(resource).empty())
      test += " && request.namespace == " + to_json(resource["metadata"]["namespace"]);
    const Value spec = make_object(
        {{"policyRefs", only({{"kind", policy["kind"]}, {"name", policy["metadata"]["name"]}})},
         {"matchConditions", only({{"name", Value::string("this-resource")},
                                   {"expression", make_string(test, arena)}})}},
        arena);
    return make_object({{"apiVersion", Value::string("policies.kyverno.io/v1")},
                        {"kind", Value::string("PolicyException")},
                        {"metadata", metadata.build()},
                        {"spec", spec}},
                       arena);
  }
  ObjectBuilder match(arena);
  match.add("kinds", list_of(resource["kind"].as_string()));
  match.add("names", list_of(kube::name_of(resource)));
  if (const auto ns = kube::namespace_of(resource); !ns.empty())
    match.add("namespaces", list_of(ns));
  ObjectBuilder spec(arena);
  spec.add("exceptions", only({{"policyName", make_string(result.policy->key(), arena)},
                               {"ruleNames", list_of(result.rule->name)}}));
  spec.add("match", make_object({{"all", only({{"resources", match.build()}})}}, arena));
  return make_object({{"apiVersion", Value::string("kyverno.io/v2beta1")},
                      {"kind", Value::string("PolicyException")},
                      {"metadata", metadata.build()},
                      {"spec", spec.build()}},
                     arena);
}

}  // namespace

std::string reports_text(const Findings& findings, bool audit_warns, bool json) {
  Arena arena;
  const auto now = std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
  const Value timestamp =
      make_object({{"seconds", Value::integer(now)}, {"nanos", Value::integer(0)}}, arena);
  std::map<std::pair<std::string, std::string>, Report> reports;
  for_each_result(findings, [&](const CheckedResource& resource, const RuleResult& result) {
    const Policy& policy = *result.policy;
    Report& report = reports[{policy.ns, policy.ns.empty() ? "merged" : policy.name}];
    const std::string_view verdict = verdict_of(result, audit_warns);
    report.tally.add(verdict);
    report.rows.push_back(report_row(resource.before, result, verdict, timestamp, arena));
  });
  std::vector<std::string> documents;
  for (const auto& [key, report] : reports) {
    const Value object = report_object(key.first, key.second, report, arena);
    documents.push_back(json ? to_json(object) + "\n" : to_yaml(object, true));
  }
  return join(documents, json ? "" : "---\n");
}

std::string exceptions_yaml(const Findings& findings, std::string_view ttl) {
  Arena arena;
  std::string out;
  std::map<std::string, int> uses;
  for_each_result(findings, [&](const CheckedResource& checked, const RuleResult& result) {
    const PolicyKind kind = result.policy->kind;
    if (result.outcome != Outcome::kFail || result.policy->for_json ||
        (kind != PolicyKind::kClassic && kind != PolicyKind::kValidating))
      return;
    const Value resource = checked.before;
    const std::string_view ns = kube::namespace_of(resource);
    std::string name = to_lower(fmt::format("{}-{}-{}{}{}", result.policy->name, result.rule->name,
                                            ns, ns.empty() ? "" : "-", kube::name_of(resource)));
    for (char& c : name) {
      if (std::isalnum(static_cast<unsigned char>(c)) == 0 && c != '.') c = '-';
    }
    // Two kinds can share a name, and one exception must not replace the other.
    if (const int use = ++uses[name]; use > 1) name += fmt::format("-{}", use);
    out += "---\n" + to_yaml(exception_for(resource, result, name, ttl, arena), true);
  });
  return out;
}

}  // namespace usher::cli
