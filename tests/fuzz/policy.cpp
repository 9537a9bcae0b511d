// A policy file: it is refused, or it runs.
#include <cassert>

#include "engine/formats/all.h"
#include "engine/run/admission.h"
#include "engine/run/loader.h"
#include "engine/value/build.h"
#include "engine/value/json.h"
#include "tests/fuzz/fuzz.h"

namespace usher::fuzz {
namespace {

// A policy that a screen settles has nothing but passes when it runs.
void check_screen(const kube::Request& request, const PolicySet& set,
                  const Environment& environment, Arena& arena) {
  const Course course{Course::phases_of({RuleType::kValidate})};
  RuleResults passes;
  Admission screened(request, course, set, environment, arena, passes);
  if (std::ranges::none_of(screened.screen(), &Screened::is_settled)) return;
  screened.add_passes();
  assert(std::ranges::equal(passes, admit(request, course, set, environment, arena),
                            [](const RuleResult& a, const RuleResult& b) {
                              return a.rule == b.rule && a.outcome == b.outcome;
                            }));
}

}  // namespace
}  // namespace usher::fuzz

void usher::fuzz::run(std::string_view input) {
  for (const Node& document : parse_yaml(input, "f.yaml").value_or(std::vector<Node>())) {
    Arena arena;
    arena.set_budget(budget());
    charge_tree(document.value(), arena);
    if (kind_of(document.value()) == nullptr) continue;
    // A stored policy that does not compile runs too, as its fault.
    const auto unit = Loader().compile(document);
    if (!unit->policy) continue;
    const PolicySet set({unit->policy});

    const kube::Request request = kube::Request::for_object(sample());
    const Environment environment{.budget = budget()};
    RuleResults results;
    Admission admission(
        request,
        {Course::phases_of({RuleType::kMutate, RuleType::kValidate, RuleType::kGenerate,
                            RuleType::kMutateExisting, RuleType::kDelete})},
        set, environment, arena, results);
    admission.run();
    for (const RuleResult& result : results) result.describe();
    to_json(admission.request().object);
    check_screen(request, set, environment, arena);
  }
}
