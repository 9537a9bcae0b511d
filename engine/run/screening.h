#pragma once
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "engine/model/screen.h"

namespace usher {

class PolicySet;

// A policy that a request meets, after the screens.
struct Screened {
  Screen::Verdict verdict_of(const Rule& rule) const {
    return verdicts.empty() ? Screen::Verdict::kOpen : verdicts[&rule - policy->rules.data()];
  }

  const Policy* policy = nullptr;
  std::span<const Screen::Verdict> verdicts;  // one for each of its rules, or none
  std::uint32_t position = 0;                 // in PolicySet::policies()
  bool is_settled = false;                    // so that none of its rules has to run
};

// The policies of a set that have one phase for one kind, with the screens of their formats.
// Immutable. It borrows from the set.
class Screening {
 public:
  // `kind` is empty where the candidates are those of any kind.
  Screening(const PolicySet& set, std::span<const Policy* const> candidates, RuleType phase,
            std::string_view kind);

  // Those that `selects`, which may be empty, and that reach the request's namespace, in order.
  // They live in the request's arena, which is left with no budget.
  std::span<const Screened> run(Inputs& inputs,
                                const std::function<bool(const Policy&)>& selects) const;

 private:
  struct Entry {
    const Policy* policy;
    std::uint32_t position;
    // Its slots, of which a policy that is not screened has none.
    std::uint32_t first;
    std::uint32_t count;
  };

  void run_screens(Inputs& inputs, std::span<Screen::Verdict> verdicts) const;

  std::vector<Entry> entries_;
  std::vector<Screen::Verdict> at_first_;  // open for each rule that may concern the kind
  std::vector<std::unique_ptr<const Screen>> screens_;
};

}  // namespace usher
