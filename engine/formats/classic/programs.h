#pragma once
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "engine/formats/cel/embedded.h"
#include "engine/formats/classic/context/loop.h"
#include "engine/formats/classic/failure_action.h"
#include "engine/formats/classic/images/extractors.h"
#include "engine/formats/classic/match/matcher.h"
#include "engine/formats/classic/validate/validation.h"
#include "engine/model/program.h"

namespace usher::classic {

// A PolicyException of kyverno.io.
struct Exception : PolicyException {
  match::Matcher matcher;
  context::Conditions conditions;
  validate::PodSecurityExclusions pod_security;
};

// A rule of a ClusterPolicy or a Policy. By itself it only matches, for one that does not compile.
class ClassicProgram : public Program {
 public:
  // With no body yet.
  static std::shared_ptr<ClassicProgram> make(const Rule& rule);

  // Compiles the rule's validate, mutate or generate. The members below come first.
  [[nodiscard]] virtual Result<void> compile_body(const Policy& /*policy*/, Rule& /*rule*/,
                                                  context::Compiler& /*compiler*/,
                                                  const CompileOptions& /*options*/) {
    return {};
  }

  Result<bool> matches(const Policy& policy, const Rule& rule, Inputs& inputs) const final;
  Result<FailureAction> action(Inputs& inputs) const final { return actions.choose(inputs); }
  void run(RuleResult blank, Exceptions exceptions, Inputs& inputs,
           RuleResults& results) const final;

  // Null unless that is all of its body.
  virtual const validate::Validation* validation() const { return nullptr; }

  match::Matcher matcher;
  std::shared_ptr<const cel_format::WebhookConditions> webhook_conditions;
  ImageExtractors extractors;
  context::Preamble preamble;
  FailureActions actions;
  std::vector<std::pair<std::string, context::Template>> report_properties;

 private:
  // Whether these exceptions, which all apply, leave nothing to judge.
  virtual bool is_excepted(Exceptions met) const { return !met.empty(); }
  // Fills in `result`. With no result, or several that it appends itself, it gives false.
  virtual bool run_body(context::Scope& /*scope*/, Exceptions /*met*/, RuleResult& /*result*/,
                        RuleResults& /*results*/) const {
    return false;
  }
};

// Of a rule's validate.cel; otherwise nullptr.
const cel_format::Frame* cel_frame_of(const Rule& rule);

}  // namespace usher::classic
