#include "engine/formats/classic/screen.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>

#include "engine/formats/classic/context/shared_conditions.h"
#include "engine/formats/classic/programs.h"
#include "engine/formats/classic/validate/pattern_trie.h"
#include "engine/value/json.h"

namespace usher::classic {
namespace {

using context::SharedConditions;

// Whether a pass of the rule follows from the request alone, and says nothing more than that.
bool is_self_contained(const Rule& rule, const ClassicProgram& program) {
  return program.validation() != nullptr && !rule.may_block && !program.webhook_conditions &&
         program.extractors.empty() && !program.preamble.has_entries() &&
         program.report_properties.empty() && !program.actions.selects_namespaces() &&
         !rule.facts.has(kReadsRoles | kReadsChance | kReadsOutside);
}

class ClassicScreen final : public Screen {
 public:
  explicit ClassicScreen(std::span<const Member> members) {
    std::map<std::string, std::uint32_t> by_json;
    std::map<const PolicyException*, std::uint32_t> by_exception;
    for (const auto& [rule, exceptions, slot] : members) {
      const auto& program = static_cast<const ClassicProgram&>(*rule->program);
      const Value written = rule->source.value();
      const auto [known, is_new] = by_json.try_emplace(
          to_json(written["match"]) + to_json(written["exclude"]), matchers_.size());
      if (is_new) matchers_.push_back({&program.matcher, true});
      Line& line = lines_.emplace_back(Line{slot, known->second, rule->is_autogen()});
      if (!is_self_contained(*rule, program)) continue;

      add_checks(line, program);
      for (const PolicyException* exception : exceptions) {
        const auto [its, is_first] = by_exception.try_emplace(exception, matchers_.size());
        if (is_first)
          matchers_.push_back({&static_cast<const Exception*>(exception)->matcher, false});
        line.exceptions.push_back(its->second);
      }
    }
  }

  void run(Inputs& inputs, std::span<Verdict> verdicts) const override {
    Run run(*this, inputs);
    for (const Line& line : lines_) {
      if (verdicts[line.slot] == Verdict::kOpen) verdicts[line.slot] = run.judge(line);
    }
  }

 private:
  struct Matching {
    const match::Matcher* matcher;
    bool without_user;
  };
  // One rule. Its check is some of the trie's patterns, or a deny, or else evaluated by itself.
  struct Line {
    std::uint32_t slot;
    std::uint32_t matcher;
    bool is_autogen;
    const validate::Validation* validation = nullptr;  // null: only its match is tried
    std::vector<std::uint32_t> exceptions;             // their matchers
    SharedConditions::List preconditions;
    std::optional<SharedConditions::List> deny;
    std::uint32_t first_pattern = 0;
    std::uint32_t patterns = 0;
  };

  void add_checks(Line& line, const ClassicProgram& program) {
    SharedConditions& conditions = conditions_[line.is_autogen ? 1 : 0];
    line.validation = program.validation();
    line.preconditions = conditions.add(program.preamble.preconditions());
    if (const context::Conditions* deny = line.validation->deny())
      line.deny = conditions.add(*deny);
    const std::span<const validate::Pattern> patterns = line.validation->patterns();
    if (!std::ranges::all_of(patterns, [](const auto& each) { return each.tree().slots.empty(); }))
      return;
    line.first_pattern = trie_.size();
    line.patterns = static_cast<std::uint32_t>(patterns.size());
    for (const validate::Pattern& pattern : patterns) trie_.add(pattern);
  }

  // Each thing is worked out when a rule first needs it.
  class Run {
   public:
    Run(const ClassicScreen& screen, Inputs& inputs)
        : screen_(screen),
          inputs_(inputs),
          scope_(inputs, {}),
          matched_(inputs.arena().make<Matched>(screen.matchers_.size())),
          answers_{{{screen.conditions_[0], scope_}, {screen.conditions_[1], scope_}}} {}

    Verdict judge(const Line& line) {
      const Matched matched = match(line.matcher);
      if (matched == Matched::kNo) return Verdict::kNoResult;
      const auto may_apply = [this](std::uint32_t its) { return match(its) != Matched::kNo; };
      if (matched != Matched::kYes || line.validation == nullptr ||
          std::ranges::any_of(line.exceptions, may_apply))
        return Verdict::kOpen;
      if (line.is_autogen != sees_template_) {
        const kube::GroupVersionKind kind = inputs_.request().kind;
        if (line.is_autogen && kube::builtin_schema(kind) == nullptr) return Verdict::kOpen;
        sees_template_ = line.is_autogen;
        inputs_.see_template(sees_template_ ? kube::template_path_of(kind.kind)
                                            : kube::TemplatePath());
      }
      return passes(line) ? Verdict::kPass : Verdict::kOpen;
    }

   private:
    enum class Matched : std::uint8_t { kUnasked, kNo, kYes, kUnknown };

    Matched match(std::uint32_t index) {
      inputs_.arena().charge();
      if (matched_[index] == Matched::kUnasked) {
        const auto& [matcher, without_user] = screen_.matchers_[index];
        const Result<bool> fits = matcher->matches(inputs_, without_user);
        matched_[index] = !fits ? Matched::kUnknown : *fits ? Matched::kYes : Matched::kNo;
      }
      return matched_[index];
    }

    bool passes(const Line& line) {
      SharedConditions::Answers& answers = answers_[line.is_autogen ? 1 : 0];
      if (answers.holds(line.preconditions) != true) return false;
      if (line.deny) return answers.holds(*line.deny) == false;
      if (line.patterns == 0) {
        const validate::Finding finding = line.validation->evaluate({scope_, "", {}});
        return finding.outcome == Outcome::kPass && finding.judged;
      }
      if (doubts_.empty())
        doubts_ = screen_.trie_.doubts(inputs_.request().object, inputs_.arena());
      return std::ranges::count(doubts_.subspan(line.first_pattern, line.patterns), false) > 0;
    }

    const ClassicScreen& screen_;
    Inputs& inputs_;
    context::Scope scope_;
    std::span<Matched> matched_;
    std::array<SharedConditions::Answers, 2> answers_;
    std::span<const bool> doubts_;
    bool sees_template_ = false;
  };

  std::vector<Line> lines_;
  std::vector<Matching> matchers_;
  // Of rules as they were written, and of autogen rules, which see a controller as its Pod.
  std::array<SharedConditions, 2> conditions_;
  validate::PatternTrie trie_;
};

}  // namespace

std::unique_ptr<const Screen> make_screen(std::span<const Screen::Member> members) {
  return std::make_unique<ClassicScreen>(members);
}

}  // namespace usher::classic
