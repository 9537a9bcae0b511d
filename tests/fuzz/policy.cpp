// A policy file: it is refused, or it runs.
#include "engine/policy/evaluation.h"
#include "engine/value/build.h"
#include "engine/value/json.h"
#include "tests/fuzz/fuzz.h"

void usher::fuzz::run(std::string_view input) {
  for (const Node& document : parse_yaml(input, "f.yaml").value_or(std::vector<Node>())) {
    Arena arena;
    arena.set_budget(budget());
    charge_tree(document.value(), arena);
    if (!Policy::is_policy(document.value())) continue;
    // A stored policy that does not compile runs too, as its fault.
    const auto compiled = Policy::compile(document);
    const PolicySet set({compiled ? *compiled : Policy::broken(document, compiled.error())});
    const Policy& policy = *set.policies().front();

    const kube::Request request = kube::Request::for_object(sample());
    const Environment environment{.budget = budget()};
    Evaluation evaluation(set, request, environment, arena);
    RuleResults results;
    evaluation.mutate(policy, results);
    evaluation.validate(policy, results);
    evaluation.generate(policy, results);
    evaluation.mutate_existing(policy, results);
    for (const RuleResult& result : results) result.describe();
    to_json(evaluation.request().object);
  }
}
