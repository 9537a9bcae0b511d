#include "engine/formats/classic/validate/validation.h"

#include <algorithm>

#include <fmt/core.h>

#include "engine/formats/classic/context/loop.h"
#include "engine/formats/classic/validate/explanation.h"
#include "engine/jmespath/assertion.h"
#include "engine/kube/scan.h"
#include "engine/model/trace.h"
#include "engine/value/build.h"
#include "engine/value/text.h"

namespace usher::validate {

using context::Compiler;
using context::Scope;
using Message = std::shared_ptr<const context::Template>;

class Check {
 public:
  virtual ~Check() = default;
  // `element` is what patterns apply to in place of the request's object, or null.
  virtual Finding run(const Trial& trial, Value element) const = 0;
  virtual std::span<const Pattern> patterns() const { return {}; }
  virtual const context::Conditions* deny() const { return nullptr; }
};

namespace {

using CheckResult = Result<std::shared_ptr<const Check>>;
CheckResult compile_check(const Node& owner, const Message& message, Compiler& compiler);

Finding nothing_to_judge() { return {.outcome = Outcome::kSkip, .judged = false}; }

Finding error(std::string_view opening, const Diagnostic& cause) {
  return {.outcome = Outcome::kError, .message = fmt::format("{}{}", opening, cause.message)};
}

std::string describe(const Violation& violation) {
  return fmt::format("expected {} at path {}, found {}", violation.expected, violation.path,
                     violation.actual);
}

Result<Pattern::Fit> fit_and_trace(const Pattern& pattern, Value subject, Scope& scope,
                                   std::string_view title) {
  Trace& trace = *scope.trace();
  Trace::Section section(&trace, title);
  std::vector<Violation> every;
  USHER_TRY(const Pattern::Fit fit, pattern.fit(subject, scope, &every));
  for (Violation& each : every) {
    trace.violation(std::move(each.path), std::move(each.expected), std::move(each.actual),
                    std::move(each.where));
  }
  if (fit.outcome == Outcome::kSkip) {
    trace.note(
        fmt::format("the anchor at {} is not met, so the pattern does not apply", fit.path()),
        *fit.where);
  } else {
    if (fit.outcome == Outcome::kPass) trace.note("the pattern fits");
    section.conclude(fit.outcome == Outcome::kPass);
  }
  return fit;
}

// `pattern`, or the alternatives of `anyPattern`.
bool has_variable_key(Value pattern) {
  return std::ranges::any_of(pattern.items(), has_variable_key) ||
         std::ranges::any_of(pattern.members(), [](const Member& member) {
           return context::needs_rendering(member.key) || has_variable_key(member.value);
         });
}

class PatternCheck final : public Check {
 public:
  static CheckResult compile(const Node& node, Message message, Compiler& compiler) {
    auto out = std::make_shared<PatternCheck>();
    out->message_ = std::move(message);
    out->numbered_ = node.key() == "anyPattern";
    out->has_variable_key_ = has_variable_key(node.value());
    out->in_loop_ = compiler.loop_depth > 0;
    if (out->numbered_ && node.value().items().empty()) {
      return fail(node.where(), "anyPattern must be a list of patterns");
    }
    for (const Node& alternative : out->numbered_ ? node.items() : std::vector{node}) {
      USHER_TRY(Pattern pattern, Pattern::compile(alternative, compiler));
      out->patterns_.push_back(std::move(pattern));
    }
    return out;
  }

  Finding run(const Trial& trial, Value element) const override {
    // Autogen has moved the rule's own pattern into the template, and none in a loop.
    const Value object = trial.scope.request().object;
    const Value subject = element.size() > 0 ? element
                          : in_loop_         ? trial.scope.inputs().seen(object)
                                             : object;
    if (subject.is_null()) return nothing_to_judge();
    ArenaList<Pattern::Fit> misses(trial.scope.arena());
    for (const Pattern& pattern : patterns_) {
      const auto fit =
          trial.scope.trace() == nullptr
              ? pattern.fit(subject, trial.scope)
              : fit_and_trace(pattern, subject, trial.scope,
                              numbered_ ? fmt::format("anyPattern[{}]", misses.size()) : "pattern");
      if (!fit) return error("variable substitution failed: ", fit.error());
      if (fit->outcome == Outcome::kPass) return {};
      misses.push(*fit);
    }
    Finding finding = report(misses.view(), trial);
    if (in_loop_) finding.subject = subject;
    return finding;
  }

  std::span<const Pattern> patterns() const override { return patterns_; }

 private:
  Finding report(std::span<const Pattern::Fit> misses, const Trial& trial) const {
    Finding finding{.outcome = Outcome::kSkip};
    std::vector<std::string> sentences;
    for (std::size_t i = 0; i < misses.size(); ++i) {
      const Pattern::Fit& miss = misses[i];
      if (miss.outcome == Outcome::kSkip) continue;
      charge_tree(miss.expected, trial.scope.arena());
      charge_tree(miss.actual.value_or(Value()), trial.scope.arena());
      finding.outcome = numbered_ ? Outcome::kFail : miss.outcome;
      finding.violations.push_back(miss.violation());
      finding.quotes_values |= miss.outcome != Outcome::kFail || has_variable_key_;
      const std::string rule =
          fmt::format("rule {}{}", trial.rule, numbered_ ? fmt::format("[{}]", i) : "");
      sentences.push_back(miss.outcome == Outcome::kFail
                              ? fmt::format("{} failed at path {}", rule, miss.path())
                              : fmt::format("{} {}: {}", rule,
                                            numbered_ ? "failed" : "execution error",
                                            describe(finding.violations.back())));
    }
    if (sentences.empty()) {
      finding.message = misses[0].unmet_anchors();
      finding.quotes_values = true;
      return finding;
    }
    std::string lead = message_->best_effort(trial.scope);
    if (!lead.empty()) lead += lead.ends_with('.') ? " " : ". ";
    finding.message = fmt::format("validation error: {}{}", lead, join(sentences, " "));
    return finding;
  }

  std::vector<Pattern> patterns_;
  bool has_variable_key_ = false;  // which a path then quotes
  bool in_loop_ = false;
  bool numbered_ = false;
  Message message_;
};

class DenyCheck final : public Check {
 public:
  static CheckResult compile(const Node& node, Message message, Compiler& compiler) {
    auto out = std::make_shared<DenyCheck>();
    out->message_ = std::move(message);
    USHER_TRY(out->conditions_, context::Conditions::compile(node["conditions"], compiler));
    return out;
  }

  Finding run(const Trial& trial, Value) const override {
    Trace::Section section(trial.scope.trace(), "deny");
    const auto answer = conditions_.evaluate(trial.scope);
    if (!answer) return error("failed to check deny conditions: ", answer.error());
    section.conclude(answer->holds);
    if (!answer->holds) return {};
    std::vector parts{message_->best_effort(trial.scope), answer->message(trial.scope)};
    std::erase(parts, "");
    Finding finding{.outcome = Outcome::kFail, .message = join(parts, "; ")};
    if (parts.empty())
      finding.message = fmt::format("validation error: rule {} failed", trial.rule);
    for (const context::Conditions::Reason& reason : answer->reasons) {
      charge_tree(reason.key, trial.scope.arena());
      charge_tree(reason.value, trial.scope.arena());
    }
    finding.reasons = answer->reasons;
    return finding;
  }

  const context::Conditions* deny() const override { return &conditions_; }

 private:
  context::Conditions conditions_;
  Message message_;
};

class ForEachCheck final : public Check {
 public:
  static CheckResult compile(const Node& list, const Message& message, Compiler& compiler) {
    const context::Loop::Nesting nesting(compiler);
    auto out = std::make_shared<ForEachCheck>();
    for (const Node& node : list.items()) {
      Entry& entry = out->entries_.emplace_back();
      if (node["elementScope"]) entry.element_scope = node["elementScope"].value().as_bool();
      USHER_TRY(entry.loop, context::Loop::compile(node, compiler));
      USHER_TRY(entry.body, compile_check(node, message, compiler));
    }
    return out;
  }

  // The first element that fails or gives an error decides. After an error the rest are still
  // tried, since a policy that ignores errors must not let a failure hide behind one.
  Finding run(const Trial& trial, Value outer) const override {
    Finding verdict = nothing_to_judge();
    try {
      walk(trial, outer, verdict);
    } catch (const BudgetExceeded&) {
      if (!is_settled(verdict)) throw;
    }
    return verdict;
  }

 private:
  struct Entry {
    context::Loop loop;
    std::optional<bool> element_scope;
    std::shared_ptr<const Check> body;

    Finding judge(Value element, Value outer, const Trial& trial) const {
      const bool scoped = element_scope.value_or(element.is_object());
      if (scoped && !element.is_object()) {
        return error("", {.message = "elementScope: true needs elements that are maps"});
      }
      Finding finding = body->run(trial, scoped ? element : outer);
      if (finding.element.is_null()) finding.element = element;
      return finding;
    }
  };

  static bool is_settled(const Finding& verdict) {
    return verdict.outcome == Outcome::kFail || verdict.fails_too;
  }

  // A trace goes on past the element that settles the verdict, to show the others' violations.
  void walk(const Trial& trial, Value outer, Finding& verdict) const {
    for (const Entry& entry : entries_) {
      const auto elements = entry.loop.elements(trial.scope);
      if (!elements && elements.error().cause != Cause::kNotFound) {
        keep_worse(verdict, error("", elements.error()));
      }
      for (std::size_t i = 0; elements && i < elements->size(); ++i) {
        const Scope::Frame frame(trial.scope);
        const Trace::Section section(trial.scope.trace(), "element");
        const auto entered = entry.loop.enter(*elements, i, trial.scope);
        if (!entered) keep_worse(verdict, error("", entered.error()));
        if (entered.value_or(false)) keep_worse(verdict, entry.judge((*elements)[i], outer, trial));
        if (is_settled(verdict) && trial.scope.trace() == nullptr) return;
      }
    }
  }

  static void keep_worse(Finding& verdict, Finding&& found) {
    if (found.outcome == Outcome::kSkip || is_settled(verdict)) return;
    if (verdict.outcome == Outcome::kError) {
      verdict.fails_too = found.outcome == Outcome::kFail || found.fails_too;
      if (verdict.fails_too) verdict.message += "; and for a later element: " + found.message;
      return;
    }
    verdict = std::move(found);
    if (verdict.outcome != Outcome::kPass) verdict.message.insert(0, "validation failure: ");
  }

  std::vector<Entry> entries_;
};

class PodSecurityCheck final : public Check {
 public:
  static CheckResult compile(const Node& node) {
    auto out = std::make_shared<PodSecurityCheck>();
    USHER_TRY(out->standard_, PodSecurity::compile(node));
    return out;
  }

  Finding run(const Trial& trial, Value) const override {
    Value workload = trial.scope.request().object;
    if (workload.is_null()) return nothing_to_judge();
    // A custom controller has its template where a Deployment has.
    if (!trial.scope.inputs().template_path().empty() &&
        kube::builtin_schema(kube::gvk_of(workload)) == nullptr)
      workload = with(workload, "kind", Value::string("Deployment"), trial.scope.arena());
    auto verdict = standard_.evaluate(workload, trial.rule, trial.exclusions, trial.scope.arena(),
                                      trial.scope.trace());
    if (!verdict) return error("", verdict.error());
    if (verdict->excepted) return {.outcome = Outcome::kSkip, .excepted = true};
    if (verdict->allowed) return {};
    return {.outcome = Outcome::kFail,
            .message = std::move(verdict->message),
            .properties = std::move(verdict->properties)};
  }

 private:
  PodSecurity standard_;
};

class AssertCheck final : public Check {
 public:
  static CheckResult compile(const Node& node, Compiler& compiler) {
    auto out = std::make_shared<AssertCheck>();
    USHER_TRY(out->assertion_, jmespath::Assertion::compile(node));
    compiler.facts.repeats_what_it_reads = true;
    // The tree is laid over the request, and a key that is no plain field may read any of it.
    for (const Node& member : node.members()) {
      const bool is_field = std::ranges::all_of(member.key(), kube::is_alnum);
      compiler.note_path(is_field ? "request." + member.key() : "request", member.key_where());
    }
    for (const std::string& path : out->assertion_.bound_paths())
      compiler.note_path(path, node.where());
    return out;
  }

  Finding run(const Trial& trial, Value) const override {
    auto faults = trial.scope.get("request").and_then([&](Value request) {
      return assertion_.evaluate(request, trial.scope, trial.scope.arena());
    });
    if (!faults) return error("failed to apply assertion: ", faults.error());
    return {.outcome = faults->empty() ? Outcome::kPass : Outcome::kFail,
            .message = *std::move(faults),
            .quotes_values = true};
  }

 private:
  jmespath::Assertion assertion_;
};

CheckResult compile_check(const Node& owner, const Message& message, Compiler& compiler) {
  std::vector<Node> given;
  for (const char* key : {"pattern", "anyPattern", "deny", "foreach", "podSecurity", "assert"}) {
    const Value value = owner.value()[key];
    if (!value.is_null() && !(key == std::string_view("foreach") && value.size() == 0)) {
      given.push_back(owner[key]);
    }
  }
  if (given.empty()) {
    return fail(owner.key_where(), "one of pattern, anyPattern, deny, foreach must be specified");
  }
  if (given.size() > 1) {
    return fail(
        given[1].key_where(),
        fmt::format("path: {}..: only one of pattern, anyPattern, deny, foreach, cel can be "
                    "specified",
                    owner.path()));
  }
  const Node& node = given[0];
  if (node.key() == "deny") return DenyCheck::compile(node, message, compiler);
  if (node.key() == "foreach") return ForEachCheck::compile(node, message, compiler);
  if (node.key() == "podSecurity" && node["level"].text() == "privileged") {
    compiler.facts.differences.push_back(
        {node.where(), "the level privileged allows every Pod, where Kyverno applies restricted"});
  }
  if (node.key() == "podSecurity") return PodSecurityCheck::compile(node);
  if (node.key() == "assert") return AssertCheck::compile(node, compiler);
  return PatternCheck::compile(node, message, compiler);
}

}  // namespace

Result<Validation> Validation::compile(const Node& node, Compiler& compiler) {
  // The message of a foreach is filled in inside the loop.
  std::optional<context::Loop::Nesting> nesting;
  if (node["foreach"]) nesting.emplace(compiler);
  USHER_TRY(auto message, context::Template::compile_message(node["message"].snippet(), compiler));
  nesting.reset();

  Validation out;
  USHER_TRY(out.check_,
            compile_check(node, std::make_shared<context::Template>(std::move(message)), compiler));
  return out;
}

std::span<const Pattern> Validation::patterns() const { return check_->patterns(); }

const context::Conditions* Validation::deny() const { return check_->deny(); }

Finding Validation::evaluate(const Trial& trial) const {
  Finding finding = check_->run(trial, {});
  if (!finding.violations.empty() || !finding.reasons.empty())
    explain(finding, trial.scope.inputs());
  return finding;
}

}  // namespace usher::validate
