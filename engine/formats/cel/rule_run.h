#pragma once
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/builtins/moment.h"
#include "engine/formats/cel/parameters.h"
#include "engine/formats/cel/session.h"
#include "engine/formats/cel/validations.h"
#include "engine/model/result.h"

namespace usher::cel_format {

// What stands around the body of any rule in CEL.
struct Frame {
  // Each has its own words for an expression that is false or cannot be evaluated.
  enum class Dialect { kValidating, kEmbedded, kKubernetes };

  // Whether evaluating it can wait for the network.
  bool may_block() const;

  Dialect dialect = Dialect::kKubernetes;
  std::vector<Named> conditions;
  std::vector<Named> variables;
  std::optional<Parameters> parameters;
  std::vector<cel::Expression> expressions;  // all of the rule's, its body's too
};

// A PolicyException of policies.kyverno.io.
struct Exception : PolicyException {
  // Whether it is meant for policies of this one's mode.
  bool suits(const Policy& policy) const;

  Frame frame;
  std::string mode;  // empty for either
};

// The libraries that a policy of Kyverno's in this namespace may use.
unsigned libraries_for(std::string_view ns);

// One rule on one request. Borrows its arguments.
class Run {
 public:
  Run(const Frame& frame, RuleResult& result, Inputs& inputs)
      : session(inputs, result.policy->ns, frame.variables, &result.rule->facts),
        frame_(frame),
        result_(result) {}

  // True when an exception exempts the request whole. One that cannot be evaluated excepts nothing.
  bool excepted(Exceptions exceptions);
  // Whether the conditions let the rule go on; otherwise the result says why not.
  bool enter();
  // Runs `step` for each parameter that the conditions hold for, until one gives false.
  void for_each_parameter(const std::function<bool()>& step);
  // Adds the audit annotations to the result, or makes it an error.
  bool annotate(const Validations& validations);
  // `fallback` is the message of a validation that has none.
  void validate(const Validations& validations, std::string_view fallback = {});

  Session session;

 private:
  bool holds(const Validations& validations, std::string_view fallback);
  void report_exceptions();
  void fault(const Snippet& expression, std::string_view error);

  const Frame& frame_;
  RuleResult& result_;
};

}  // namespace usher::cel_format
