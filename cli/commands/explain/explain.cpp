#include "cli/commands/explain/explain.h"

#include <algorithm>

#include <fmt/core.h>

#include "cli/commands/explain/explain_output.h"
#include "cli/inputs/scenario_flags.h"
#include "cli/output/findings.h"
#include "engine/kube/wildcard.h"
#include "io/console.h"
#include "io/files.h"

namespace usher::cli {
namespace {

constexpr std::size_t kLongestValue = 80;

struct ExplainFlags {
  ScenarioOptions inputs;
  std::vector<std::string> reviews;
  std::string rule;
  std::string format = "text";
  bool full = false;
  bool remove_colour = false;
};

Result<std::vector<Node>> read_reviews(std::span<const std::string> paths) {
  std::vector<Node> reviews;
  USHER_TRY(const std::vector<InputFile> files, find_input_files(paths));
  for (const InputFile& file : files) {
    USHER_TRY(const std::vector<Node> documents, read_documents(file.path));
    for (const Node& document : documents) {
      if (document["kind"].text() != "AdmissionReview" || !document["request"]) {
        return fail(
            document.where(),
            "this is not an AdmissionReview with a request; give a manifest with --resource");
      }
      const auto request = kube::Request::from_admission(document["request"].value());
      if (!request) return fail(document["request"].key_where(), request.error().message);
      reviews.push_back(document);
    }
  }
  return reviews;
}

// `wanted` is a name with wildcards, or empty for every rule.
ResourceStory story_of(const offline::CheckedResource& resource, const std::string& wanted) {
  ResourceStory story{&resource};
  for (const offline::PolicyPass& pass : resource.passes) {
    const std::vector<TraceStep>& steps = pass.trace->steps();
    auto next = steps.begin();
    for (const Rule& rule : pass.policy->rules) {
      // Pinning has a story only when it fails.
      if (rule.type != pass.type || rule.pins_images != pass.pins ||
          (pass.pins && std::ranges::count(pass.results, &rule, &RuleResult::rule) == 0))
        continue;
      RuleStory one{.policy = pass.policy, .rule = &rule, .cut_short = pass.trace->dropped() > 0};
      if (const auto own = std::ranges::find(next, steps.end(), rule.name, &TraceStep::text);
          own != steps.end()) {
        one.steps = &*own;
        next = own + 1;
      }
      for (const RuleResult& result : pass.results) {
        if (result.rule == &rule) one.results.push_back(&result);
      }
      if (wanted.empty() || kube::wildcard_match(wanted, rule.name) ||
          kube::wildcard_match(wanted, rule.author_name)) {
        story.rules.push_back(std::move(one));
      }
    }
  }
  return story;
}

Result<offline::Scenario> load(const ExplainFlags& options) {
  if (options.inputs.resources.empty() && options.inputs.payloads.empty() &&
      options.reviews.empty()) {
    return fail("explain needs a request: add --resource PATH or --review FILE");
  }
  if (options.format != "text" && options.format != "json") {
    return fail(fmt::format("--output-format takes text or json, not \"{}\"", options.format));
  }
  USHER_TRY(offline::Scenario scenario, load_scenario(options.inputs));
  scenario.reveals_secrets = true;
  USHER_TRY(scenario.reviews, read_reviews(options.reviews));
  scenario.traced = true;
  if (scenario.resources.empty() && scenario.payloads.empty() && scenario.reviews.empty())
    return fail("no resource was found, so there is nothing to explain");
  return scenario;
}

Result<int> run(const ExplainFlags& options) {
  USHER_TRY(const offline::Scenario scenario, load(options));
  print_diagnostics(scenario.policies);
  const offline::Findings findings = evaluate(scenario);
  Tally tally{.error = static_cast<int>(scenario.policies.invalid.size())};
  std::vector<ResourceStory> stories;
  for (const offline::CheckedResource& resource : findings.resources) {
    for (const RuleStory& rule : stories.emplace_back(story_of(resource, options.rule)).rules) {
      for (const RuleResult* result : rule.results) tally.add(offline::verdict_of(*result));
    }
  }
  if (tally.error == 0 && std::ranges::all_of(stories, [](const ResourceStory& story) {
        return story.rules.empty();
      })) {
    return fail(options.rule.empty() ? "no policy rule was found, so there is nothing to explain"
                                     : fmt::format("no rule is called \"{}\"", options.rule));
  }
  if (options.format == "json") {
    print(stories_json(stories));
  } else {
    print(stories_text(stories,
                       {.colour = !options.remove_colour && output_takes_colour(),
                        .longest_value = options.full ? kLongestWholeValue : kLongestValue}));
    print(tally.text() + "\n");
  }
  return report_gaps(findings.gaps, options.inputs.lenient) || tally.fail > 0 || tally.error > 0
             ? 1
             : 0;
}

std::vector<Flag> flags_of(ExplainFlags& o) {
  std::vector<Flag> flags = o.inputs.flags();
  flags.insert(flags.begin() + 1,
               {"--review", &o.reviews, "FILE",
                "An AdmissionReview to replay, with its operation, user and old object"});
  flags.insert(
      flags.end(),
      {{"--rule", &o.rule, "NAME", "Show and count only the rules of this name; wildcards work"},
       {"--full", &o.full, "", "Print long values whole"},
       {"--output-format", &o.format, "text|json", "How to print the steps"},
       {"--remove-color", &o.remove_colour, "", "Use no colour, even on a terminal"}});
  return flags;
}

}  // namespace

bool RuleStory::matched() const {
  if (!results.empty()) return true;
  const auto answers = [this](std::string_view title) {
    return std::ranges::any_of(steps->steps, [&](const TraceStep& step) {
      return step.text == title && step.holds == true;
    });
  };
  return steps != nullptr && answers("match") && !answers("exclude");
}

Command explain_command() {
  auto options = std::make_shared<ExplainFlags>();
  return {.name = "explain",
          .summary = "Show, step by step, why each rule did what it did",
          .details = R"(
Runs the policies as `usher apply` does, with the same inputs, verdicts and exit status, and prints a
tree for each rule: how it matched, its variables and conditions, and what it found or changed.)",
          .flags = flags_of(*options),
          .arguments = {&options->inputs.policies, "POLICY...", 1},
          .examples = R"(
  usher explain policy.yaml -r deployment.yaml
  usher explain policies/ -r ingress.yaml --cluster-resources cluster/ --rule route-is-free
  usher explain policies/ --review review.json)",
          .run = [options] { return run(*options); }};
}

}  // namespace usher::cli
