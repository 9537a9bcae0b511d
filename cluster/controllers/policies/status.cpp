#include "cluster/controllers/policies/status.h"

#include <algorithm>

#include "engine/value/build.h"
#include "engine/value/prune.h"

namespace usher::cluster {
namespace {

Value autogen_rules(const Policy& policy, Arena& arena) {
  ArrayBuilder rules(arena);
  for (const Rule& rule : policy.rules) {
    if (!rule.is_autogen() || policy.fault) continue;
    // Kyverno writes this member even when it is empty.
    const Value written = without_nulls(rule.source.value(), arena);
    rules.push(with_path(written, {"match", "resources"},
                         Value::object(written["match"]["resources"].members()), arena));
  }
  return rules.empty() ? Value() : rules.build();
}

Value rule_count(Value spec, Arena& arena) {
  const auto count = [spec](std::string_view type) {
    return Value::integer(std::ranges::count_if(
        spec["rules"].items(), [type](Value rule) { return rule[type].size() > 0; }));
  };
  return make_object({{"validate", count("validate")},
                      {"mutate", count("mutate")},
                      {"generate", count("generate")},
                      {"verifyimages", count("verifyImages")}},
                     arena);
}

}  // namespace

bool covers(Value actual, Value wanted) {
  if (wanted.is_array()) return std::ranges::equal(actual.items(), wanted.items(), covers);
  if (!wanted.is_object())
    return actual == wanted || (actual.is_null() && wanted == Value::string(""));
  return std::ranges::all_of(wanted.members(), [&](const Member& member) {
    return covers(actual[member.key], member.value);
  });
}

Value status_patch(Value stored, const Policy& policy, const Readiness& readiness,
                   const std::optional<std::string>& native_obstacle, std::string_view now,
                   Arena& arena) {
  const Value status = stored["status"];
  const Value old = status["conditions"].size() == 1 ? status["conditions"].items()[0] : Value();
  const Value truth = Value::string(readiness.reason == "Succeeded" ? "True" : "False");
  const Value condition =
      make_object({{"type", Value::string("Ready")},
                   {"status", truth},
                   {"reason", make_string(readiness.reason, arena)},
                   {"message", make_string(readiness.message, arena)},
                   {"observedGeneration", stored["metadata"]["generation"]},
                   {"lastTransitionTime",
                    old["status"] == truth ? old["lastTransitionTime"] : make_string(now, arena)}},
                  arena);
  const Value rules = autogen_rules(policy, arena);
  const Value counts = rule_count(stored["spec"], arena);
  const Value native = native_obstacle
                           ? make_object({{"generated", Value::boolean(native_obstacle->empty())},
                                          {"message", make_string(*native_obstacle, arena)}},
                                         arena)
                           : Value();
  if (condition == old && status["validatingadmissionpolicy"] == native &&
      status["autogen"]["rules"] == rules && status["rulecount"] == counts) {
    return {};
  }
  // With the version, a policy that was edited meanwhile does not get this status.
  return make_object(
      {{"metadata",
        make_object({{"resourceVersion", stored["metadata"]["resourceVersion"]}}, arena)},
       {"status", make_object({{"conditions", make_array({condition}, arena)},
                               {"autogen", make_object({{"rules", rules}}, arena)},
                               {"rulecount", counts},
                               {"validatingadmissionpolicy", native}},
                              arena)}},
      arena);
}

}  // namespace usher::cluster
