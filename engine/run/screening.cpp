#include "engine/run/screening.h"

#include <algorithm>

#include "engine/formats/all.h"
#include "engine/run/policy_set.h"
#include "engine/value/build.h"
#include "engine/value/salvage.h"

namespace usher {
namespace {

using Verdict = Screen::Verdict;

// Audit rules are screened beside those that enforce, so this is the most that they can cost them:
// a few milliseconds.
constexpr Budget kBudgetOfScreens{.steps = 250'000, .bytes = std::uint64_t{4} << 20};

// Its rules are independent of one another, and may read all that usher can.
bool can_be_screened(const Policy& policy) {
  return policy.ns.empty() && !policy.fault && !policy.monitors && !policy.apply_one_rule;
}

}  // namespace

Screening::Screening(const PolicySet& set, std::span<const Policy* const> candidates,
                     RuleType phase, std::string_view kind) {
  std::uint32_t position = 0;
  for (const Policy* policy : candidates) {
    while (set.policies()[position].get() != policy) ++position;
    entries_.push_back({policy, position, 0, 0});
  }
  if (phase != RuleType::kValidate) return;
  for (const Format* format : all_formats()) {
    std::vector<Screen::Member> members;
    for (Entry& entry : entries_) {
      if (entry.policy->kind->format != format || !can_be_screened(*entry.policy)) continue;
      entry.first = static_cast<std::uint32_t>(at_first_.size());
      for (const Rule& rule : entry.policy->rules) {
        const bool concerns = rule.type == phase && (kind.empty() || rule.sieve.lets_through(kind));
        if (concerns)
          members.push_back({&rule, set.exceptions_for(rule), entry.first + entry.count});
        at_first_.push_back(concerns ? Verdict::kOpen : Verdict::kNoResult);
        ++entry.count;
      }
    }
    if (auto screen = members.empty() ? nullptr : format->screen(members))
      screens_.push_back(std::move(screen));
  }
}

std::span<const Screened> Screening::run(Inputs& inputs,
                                         const std::function<bool(const Policy&)>& selects) const {
  const std::span<Verdict> verdicts = inputs.arena().make<Verdict>(at_first_.size());
  std::ranges::copy(at_first_, verdicts.begin());
  ArenaList<Screened> met(inputs.arena(), entries_.size());
  for (const auto& [policy, position, first, count] : entries_) {
    const bool reaches = count > 0 || policy->ns.empty() || policy->ns == inputs.request().ns;
    if (reaches && (!selects || selects(*policy))) {
      met.push({policy, verdicts.subspan(first, count), position});
    } else {
      std::ranges::fill(verdicts.subspan(first, count), Verdict::kNoResult);
    }
  }
  run_screens(inputs, verdicts);
  for (Screened& each : met.view())
    each.is_settled =
        !each.verdicts.empty() && std::ranges::count(each.verdicts, Verdict::kOpen) == 0;
  return met.view();
}

void Screening::run_screens(Inputs& inputs, std::span<Verdict> verdicts) const {
  const kube::Request& request = inputs.request();
  const Environment& environment = inputs.environment();
  if (screens_.empty() || request.operation == kube::Operation::kDelete ||
      !request.object.is_object() || !request.subresource.empty() || inputs.is_plain_json() ||
      is_partial(request.object) || environment.trace != nullptr || environment.supplied != nullptr)
    return;
  Budget budget = environment.budget;
  budget.steps = std::min(budget.steps, kBudgetOfScreens.steps);
  budget.bytes = std::min(budget.bytes, kBudgetOfScreens.bytes);
  inputs.arena().set_budget(budget);
  try {
    for (const auto& screen : screens_) screen->run(inputs, verdicts);
  } catch (const BudgetExceeded&) {  // NOLINT(bugprone-empty-catch): the rest stay open
  }
  inputs.see_template({});
  inputs.arena().set_budget({});
}

}  // namespace usher
