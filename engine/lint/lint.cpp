#include "engine/lint/lint.h"

#include <algorithm>
#include <cstdlib>
#include <tuple>

#include <fmt/core.h>

#include "engine/formats/cel/kyverno.h"
#include "engine/kube/wildcard.h"
#include "engine/lint/cel_parts.h"
#include "engine/lint/gatekeeper_parts.h"
#include "engine/lint/rule_parts.h"
#include "engine/lint/rule_traps.h"
#include "engine/lint/silence.h"
#include "engine/value/spelling.h"
#include "engine/value/text.h"

namespace usher::lint {
namespace {

Finding load_warning(const Diagnostic& warning) {
  Finding finding = refusal(warning);
  if (finding.message == warning.message) finding.fix = "change this part, or take it out";
  finding.code = Code::kLoadWarning;
  finding.severity = Severity::kWarning;
  return finding;
}

// Whether the two tell of one slip, which `specific` does better.
bool explains(const Finding& specific, const Finding& general) {
  const bool on_quotes =
      specific.code == Code::kUnquotedKey || specific.code == Code::kUnquotedScalar;
  return on_quotes && specific.where.file == general.where.file &&
         specific.where.line == general.where.line &&
         (general.message.starts_with("invalid JMESPath") || general.fix.ends_with("in quotes"));
}

// Loading stops at the first fault, so the shape of each rule is asked about apart.
std::vector<Finding> from_loading(const Compiled& unit, const std::vector<Diagnostic>& warnings) {
  std::vector<Finding> findings;
  if (!unit.fault) {
    std::ranges::transform(warnings, std::back_inserter(findings), load_warning);
    return findings;
  }
  findings.push_back(refusal(*unit.fault));
  for (const Node& rule : unit.source["spec"]["rules"].items()) {
    if (const auto shaped = cel_format::policy_shapes().check(rule, "Rule"); !shaped)
      findings.push_back(refusal(shaped.error()));
  }
  return findings;
}

void put_in_order(std::vector<Finding>& findings) {
  const auto identity = [](const Finding& finding) {
    return std::tie(finding.where.line, finding.where.column, finding.where.file, finding.code,
                    finding.message);
  };
  std::ranges::sort(findings, {}, identity);
  findings.erase(
      std::unique(findings.begin(), findings.end(),
                  [&](const Finding& a, const Finding& b) { return identity(a) == identity(b); }),
      findings.end());
}

}  // namespace

std::vector<Finding> check(const Compiled& unit, const std::vector<Diagnostic>& warnings,
                           const Source& source, Kinds& kinds, const std::set<Code>& ignored) {
  Report report(source);
  const Node& document = unit.source;
  const Policy* policy = unit.fault ? nullptr : unit.policy.get();
  const Node spec = document["spec"];
  for (const Node& rule : spec["rules"].items()) check_rule_parts(rule, kinds, report);
  if (is_gatekeepers(unit)) {
    check_gatekeeper_parts(unit, kinds, report);
  } else {
    if (spec["match"]) check_spec_parts(spec, kinds, report);
    if (policy != nullptr) check_rule_traps(*policy, report);
    if (policy != nullptr) check_cel_parts(*policy, kinds, report);
  }

  std::vector<Finding>& findings = report.findings();
  std::vector<Finding> general = from_loading(unit, warnings);
  const auto is_explained = [&](const Finding& finding) {
    return std::ranges::any_of(findings,
                               [&](const Finding& other) { return explains(other, finding); });
  };
  // A refusal is held back only for a finding that is sure to be shown.
  std::erase_if(general, [&](const Finding& finding) {
    return !finding.is_refusal() && is_explained(finding);
  });
  std::vector<Finding> refusals;
  for (Finding& finding : general)
    (finding.is_refusal() ? refusals : findings).push_back(std::move(finding));
  apply_silences(document, report);
  std::erase_if(findings, [&](const Finding& finding) { return ignored.contains(finding.code); });
  std::erase_if(refusals, is_explained);
  std::ranges::move(refusals, std::back_inserter(findings));
  put_in_order(findings);
  return std::move(findings);
}

Targets::Targets(const Units& units) {
  for (const auto& unit : units) {
    if (!unit->policy) continue;
    names_.insert({unit->name, unit->full_name()});
    if (!unit->fault) by_excepted_name_.emplace(unit->policy->excepted_as, unit.get());
  }
}

std::vector<Finding> Targets::check(const Compiled& exception) const {
  std::vector<Finding> findings;
  // A policy that is not here may be kept elsewhere, unless its name is nearly that of one that is.
  const auto check_name = [&](const Node& name) {
    const std::string text = name.text();
    if (names_.contains(text)) return;
    const auto meant = std::ranges::find_if(names_, [&](const std::string& each) {
      return std::abs(std::ssize(each) - std::ssize(text)) <= 1 && edit_distance(each, text) <= 1;
    });
    if (meant == names_.end()) return;
    findings.push_back({Code::kUnknownRule, Severity::kWarning, name.where(),
                        fmt::format("no policy here is named \"{}\"", text), "write " + *meant});
  };
  for (const Node& ref : exception.source["spec"]["policyRefs"].items()) check_name(ref["name"]);
  for (const Node& target : exception.source["spec"]["exceptions"].items()) {
    check_name(target["policyName"]);
    const auto found = by_excepted_name_.find(target["policyName"].text());
    if (found == by_excepted_name_.end()) continue;
    const Compiled* const named = found->second;
    std::vector<std::string_view> rules;
    for (const Rule& rule : named->policy->rules) rules.push_back(rule.name);
    for (const Node& name : target["ruleNames"].items()) {
      const std::string text = name.text();
      if (std::ranges::any_of(
              rules, [&](std::string_view rule) { return kube::wildcard_match(text, rule); }))
        continue;
      findings.push_back({Code::kUnknownRule, Severity::kWarning, name.where(),
                          fmt::format("policy {} has no rule \"{}\", so this excepts nothing",
                                      named->full_name(), text),
                          "write one of " + join(rules, ", ")});
    }
  }
  return findings;
}

}  // namespace usher::lint
