// One document of the output, before it is text.
#pragma once

#include "engine/convert/site.h"
#include "engine/model/policy.h"

namespace usher::convert {

struct Named {
  std::string name;
  Code code;
};

struct Check {
  Code allowed;
  std::string message;
  std::optional<Code> computed_message;
};

struct Draft {
  // "ValidatingPolicy"
  std::string kind() const;

  const Policy* source = nullptr;
  std::vector<const Rule*> rules;  // as their author wrote them
  RuleType type = RuleType::kValidate;
  bool is_native = false;
  bool checks_images = false;
  std::string name;
  std::vector<std::string> notes;  // for the comment at its top

  std::vector<Target> targets;
  Value namespace_selector;
  std::vector<Named> conditions;  // all must hold
  std::vector<Named> own_variables;

  FailureAction action = FailureAction::kAudit;
  std::vector<Check> checks;
  std::vector<Named> steps;  // patches, or calls of the generator; a name is a comment
  Value settings;            // further fields of the spec
};

// YAML: one document, or for a native policy two.
std::string write_draft(const Draft& draft);
// A PolicyException that spares `policies` where `condition` holds.
std::string write_exception(const PolicyException& source, std::string_view name,
                            std::span<const Draft* const> policies, const Code& condition);

// Whether an API server can test it as a match condition, and never with an error.
bool can_be_match_condition(const Code& code);

}  // namespace usher::convert
