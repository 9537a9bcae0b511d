#include "engine/report/stored.h"

#include <algorithm>

#include "engine/policy/evaluation.h"
#include "engine/value/build.h"

namespace usher::report {
namespace {

bool includes_creation(const match::Interest& interest) {
  return interest.operations.empty() ||
         std::ranges::count(interest.operations, kube::Operation::kCreate) > 0;
}

PolicySet for_scans(std::span<const std::shared_ptr<const Policy>> policies,
                    std::span<const std::shared_ptr<const PolicyException>> exceptions) {
  std::vector<std::shared_ptr<const Policy>> scanned;
  std::ranges::copy_if(policies, std::back_inserter(scanned), [](const auto& policy) {
    return std::ranges::any_of(policy->rules,
                               [&](const Rule& rule) { return is_scanned(*policy, rule); });
  });
  std::vector<std::shared_ptr<const PolicyException>> honoured;
  std::ranges::copy_if(exceptions, std::back_inserter(honoured), [](const auto& exception) {
    return exception->source.value()["spec"]["background"].as_bool(true);
  });
  return PolicySet(std::move(scanned), std::move(honoured));
}

}  // namespace

kube::Request stored_request(Value object, Arena& arena) {
  kube::Request request = kube::Request::for_object(
      with(object, "metadata", without(object["metadata"], "managedFields", arena), arena));
  const Value type = make_object({{"group", Value::string(request.kind.group)},
                                  {"version", Value::string(request.kind.version)},
                                  {"kind", Value::string(request.kind.kind)}},
                                 arena);
  request.admission = make_object({{"kind", type},
                                   {"requestKind", type},
                                   {"name", Value::string(request.name)},
                                   {"dryRun", Value::boolean(false)}},
                                  arena);
  return request;
}

bool sees_creation(const Rule& rule, const kube::ApiResource& resource) {
  return std::ranges::any_of(rule.interests, [&](const match::Interest& interest) {
    return includes_creation(interest) && interest.includes(resource);
  });
}

bool sees_creation(const Rule& rule) {
  return std::ranges::any_of(rule.interests, [](const match::Interest& interest) {
    const std::string& subresource = interest.kind.subresource;
    return includes_creation(interest) && (subresource.empty() || subresource == "*");
  });
}

std::string_view why_not_scanned(const Policy& policy, const Rule& rule) {
  if (!policy.background) return "background scanning is off in the policy";
  if (policy.for_json) return "it judges JSON payloads";
  if (!sees_creation(rule)) return "it does not match the creation of an object";
  return {};
}

bool is_scanned(const Policy& policy, const Rule& rule) {
  const bool mutates_in_cel = rule.type == RuleType::kMutate && policy.kind != PolicyKind::kClassic;
  return (rule.type == RuleType::kValidate || mutates_in_cel) &&
         why_not_scanned(policy, rule).empty();
}

StoredJudge::StoredJudge(std::span<const std::shared_ptr<const Policy>> policies,
                         std::span<const std::shared_ptr<const PolicyException>> exceptions)
    : set_(for_scans(policies, exceptions)) {
  for (const auto& policy : set_.policies()) {
    for (const Rule& rule : policy->rules) {
      if (is_scanned(*policy, rule)) rules_.push_back(&rule);
    }
  }
}

RuleResults StoredJudge::judge(Value object, const Environment& environment, Arena& arena) const {
  const kube::Request request = stored_request(object, arena);
  Evaluation evaluation(set_, request, environment, arena);
  RuleResults results;
  for (const Policy* policy : evaluation.candidates(RuleType::kValidate)) {
    evaluation.validate(*policy, results);
  }
  // An object fails a mutating policy that would still change it.
  for (const Policy* policy : evaluation.candidates(RuleType::kMutate)) {
    if (policy->kind == PolicyKind::kClassic) continue;
    const std::size_t first = results.size();
    Evaluation alone(set_, request, environment, arena);
    alone.mutate(*policy, results);
    if (alone.request().object == request.object) continue;
    for (RuleResult& result : std::span(results).subspan(first)) {
      if (result.outcome != Outcome::kPass) continue;
      result.outcome = Outcome::kFail;
      result.message = "mutation is not applied";
    }
  }
  arena.set_budget({});
  return results;
}

bool StoredJudge::may_block(Value object, const Environment& environment, Arena& arena) const {
  const kube::Request request = stored_request(object, arena);
  Evaluation evaluation(set_, request, environment, arena);
  const auto waits = [&](const Policy* policy) {
    return std::ranges::any_of(policy->rules, [&](const Rule& rule) {
      return rule.may_block && is_scanned(*policy, rule) &&
             evaluation.matches(*policy, rule).value_or(true);
    });
  };
  return std::ranges::any_of(evaluation.candidates(RuleType::kValidate), waits) ||
         std::ranges::any_of(evaluation.candidates(RuleType::kMutate), waits);
}

}  // namespace usher::report
