// A screen changes no result: each request runs with it and without.
#include <algorithm>
#include <filesystem>
#include <random>

#include "engine/formats/all.h"
#include "engine/value/json.h"
#include "engine/value/text.h"
#include "engine/value/yaml.h"
#include "tests/engine/run/policies.h"

namespace usher {
namespace {

struct Tally {
  std::size_t settled = 0;
  std::size_t failed = 0;
};

std::string results_of(const kube::Request& request, const PolicySet& set, Tally* screened) {
  Arena arena;
  RuleResults results;
  const Environment environment;
  Admission admission(request,
                      {.phases = testing::only(RuleType::kValidate).phases, .by_stake = true}, set,
                      environment, arena, results);
  if (screened != nullptr)
    screened->settled += std::ranges::count_if(admission.screen(), &Screened::is_settled);
  admission.run();
  const std::string denial = admission.decide().denial.value_or("");
  if (screened != nullptr) {
    admission.add_passes();
    screened->failed += std::ranges::count(results, Outcome::kFail, &RuleResult::outcome);
  }
  std::vector<std::string> lines;
  for (const RuleResult& result : results) {
    lines.push_back(fmt::format("{} {} {} {} {} {}", result.policy->name, result.rule->name,
                                to_string(result.outcome), static_cast<int>(result.action),
                                result.concerns_secret, result.describe()));
  }
  std::ranges::sort(lines);
  return join(lines, "\n") + denial;
}

void check_alike(const kube::Request& request, const PolicySet& set, Tally& tally) {
  INFO(to_json(request.object));
  REQUIRE(results_of(request, set, &tally) == results_of(request, set, nullptr));
}

// Patterns, conditions and objects over so few words that they often meet.
class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}

  std::string pick(std::initializer_list<const char*> texts) {
    return texts.begin()[random_() % texts.size()];
  }

  std::string value(int depth) {
    const auto kind = depth == 0 ? 0 : random_() % 6;
    if (kind == 0)
      return pick({"x", "xy", "''", "1", "'1'", "2Gi", "true", "null", "[x]", "{}", "[]"});
    if (kind == 1) return fmt::format("[{}, {}]", value(depth - 1), value(depth - 1));
    return fmt::format("{{{}: {}, {}: {}}}", pick({"a", "b"}), value(depth - 1), pick({"b", "c"}),
                       value(depth - 1));
  }

  std::string pattern(int depth) {
    const auto kind = depth == 0 ? 0 : random_() % 8;
    if (kind == 0) {
      return pick({"x", "'*'", "'?*'", "'!x'", "'x*'", "'>0'", "1", "true", "null", "'x | 1'",
                   "[x]", "{}", "'{{ request.object.spec.c }}'"});
    }
    if (kind == 1) return fmt::format("[{}]", pattern(depth - 1));
    if (kind == 2) return fmt::format("{{'^(a)': [{}]}}", pattern(depth - 1));
    return fmt::format("{{'{}': {}, '{}': {}}}", pick({"a", "=(a)", "=(a)", "=(a)", "(a)", "<(a)"}),
                       pattern(depth - 1), pick({"b", "=(b)", "=(c)", "=(d)", "X(c)"}),
                       pattern(depth - 1));
  }

  std::string conditions() {
    const auto one = [this] {
      return fmt::format(
          "{{key: {}, operator: {}, value: {}}}",
          pick({"'{{ request.object.spec.a }}'", "'{{ request.object.spec.b || `1` }}'", "x",
                "'{{ request.object.kind }}'", "'{{ request.object.spec.a.b }}'"}),
          pick({"Equals", "NotEquals", "AnyIn", "AllNotIn", "GreaterThan"}),
          pick({"x", "1", "'1'", "[x, Pod]", "'{{ request.object.spec.c || `0` }}'"}));
    };
    const std::string any = fmt::format("any: [{}, {}]", one(), one());
    const std::string all = fmt::format("all: [{}, {}]", one(), one());
    return "{" + pick({any.c_str(), all.c_str(), (any + ", " + all).c_str(), "any: []"}) + "}";
  }

  std::string rule(std::string_view name) {
    const std::string checks[] = {
        fmt::format("pattern: {{spec: {}}}", pattern(2)),
        fmt::format("pattern: {{metadata: {{'=(labels)': {{'{}': {}}}}}}}",
                    pick({"a", "*", "=(a*)", "X(b)"}), pattern(0)),
        fmt::format("anyPattern: [spec: {}, spec: {}]", pattern(2), pattern(1)),
        fmt::format("deny: {{conditions: {}}}", conditions()),
        fmt::format("foreach: [{{list: request.object.spec.a, pattern: {}}}]", pattern(1))};
    return fmt::format(
        "{{name: {}, match: {{any: [resources: {{{}}}]}}, {} {} validate: {{failureAction: {}, "
        "{}}}}}",
        name,
        pick(
            {"kinds: [Pod]", "kinds: [Pod]", "kinds: [Pod], namespaces: [lab]", "kinds: [Secret]"}),
        pick({"", "", "exclude: {any: [resources: {namespaces: [shop]}]},"}),
        random_() % 4 == 0 ? "preconditions: " + conditions() + "," : "",
        pick({"Enforce", "Audit"}), checks[random_() % std::size(checks)]);
  }

  std::string object() {
    const std::string kind = pick({"Pod", "Pod", "Deployment", "Secret"});
    const std::string metadata = fmt::format("metadata: {{name: web, namespace: {}, labels: {}}}",
                                             pick({"shop", "lab"}), value(1));
    const std::string spec = "spec: " + value(3);
    if (kind != "Deployment")
      return fmt::format("{{apiVersion: v1, kind: {}, {}, {}}}", kind, metadata, spec);
    return fmt::format(
        "{{apiVersion: apps/v1, kind: Deployment, {0}, spec: {{template: {{{0}, {1}}}}}}}",
        metadata, spec);
  }

 private:
  std::mt19937 random_;
};

TEST_CASE("random rules give the same results behind a screen") {
  Dice dice(GENERATE(1U, 2U, 3U));
  std::vector<std::shared_ptr<const Policy>> policies;
  for (int i = 0; i < 300; ++i) {
    const std::string text = fmt::format(
        "{{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {{name: p{}}}, spec: {{{} "
        "rules: [{}{}]}}}}",
        i, i % 20 == 0 ? "applyRules: One," : "", dice.rule("r"),
        i % 4 == 0 ? ", " + dice.rule("s") : "");
    policies.push_back(Loader().compile(testing::node(text))->policy);
  }
  const PolicySet set(policies, {testing::exception(testing::node(R"(
    {apiVersion: kyverno.io/v2, kind: PolicyException, metadata: {name: e}, spec: {
      exceptions: [{policyName: p1, ruleNames: ['*']}, {policyName: p2, ruleNames: [r]}, {policyName: p3, ruleNames: [r]}],
      match: {any: [resources: {kinds: [Pod, Deployment], namespaces: [lab]}]}}})"))});
  Tally tally;
  for (int i = 0; i < 150; ++i) {
    kube::Request request = kube::Request::for_object(testing::yaml(dice.object()));
    if (i % 3 == 0) {
      request.operation = kube::Operation::kUpdate;
      request.old_object = request.object;
    }
    check_alike(request, set, tally);
  }
  CHECK(tally.settled > 5000);
  CHECK(tally.failed > 2000);
}

TEST_CASE("the library's policies give the same results behind a screen") {
  const auto library = testing::suite("policies");
  if (!library) return;
  std::vector<std::shared_ptr<const Policy>> policies;
  std::vector<Node> objects;
  for (const auto& file : std::filesystem::recursive_directory_iterator(*library)) {
    if (file.path().extension() != ".yaml" || contains(file.path().string(), "pol/")) continue;
    for (const Node& document :
         parse_yaml(testing::read_file(file.path()), "").value_or(std::vector<Node>())) {
      if (document["kind"].text() == "ClusterPolicy") {
        const auto policy = Loader().compile(document)->policy;
        const auto is_chancy = [](const Rule& rule) { return rule.facts.has(kReadsChance); };
        if (policy && std::ranges::none_of(policy->rules, is_chancy)) policies.push_back(policy);
      } else if (document["spec"] && kind_of(document.value()) == nullptr) {
        objects.push_back(document);
      }
    }
  }
  const PolicySet set(policies);
  Tally tally;
  for (std::size_t i = 0; i < objects.size(); i += 5)
    check_alike(kube::Request::for_object(objects[i].value()), set, tally);
  CHECK(tally.settled > 5000);
  CHECK(tally.failed > 1000);
}

TEST_CASE("a rule that is too costly for a screen runs by itself") {
  const PolicySet set({testing::policy_of(
      testing::classic("validate: {pattern: {spec: {containers: [name: 'a*']}}}"))});
  std::string containers;
  for (int i = 0; i < 70'000; ++i) containers += "name: a,";
  const Value pod =
      testing::yaml("{apiVersion: v1, kind: Pod, spec: {containers: [" + containers + "]}}");
  Tally tally;
  CHECK_THAT(results_of(kube::Request::for_object(pod), set, &tally),
             Catch::StartsWith("p r pass"));
  CHECK(tally.settled == 0);
}

}  // namespace
}  // namespace usher
