#include "engine/formats/cel/rule_run.h"

#include <algorithm>

#include <fmt/core.h>

#include "engine/formats/cel/flow.h"
#include "engine/model/trace.h"
#include "engine/value/build.h"
#include "engine/value/text.h"

namespace usher::cel_format {

unsigned libraries_for(std::string_view ns) {
  return cel::kKubernetes | cel::kAuthorizer | cel::kKyverno | cel::kChance | cel::kCluster |
         cel::kRemote | (ns.empty() ? 0U : cel::kOwnNamespace) | cel::kRegistry;
}

bool Frame::may_block() const {
  constexpr unsigned kWaiting = cel::kAuthorizer | cel::kCluster | cel::kRemote | cel::kRegistry;
  return parameters || (libraries_of(expressions) & kWaiting) != 0;
}

bool Exception::suits(const Policy& policy) const {
  return mode.empty() || mode == (policy.for_json ? "JSON" : "Kubernetes");
}

bool Run::excepted(Exceptions exceptions) {
  if (exceptions.empty()) return false;
  Trace* const trace = session.inputs().trace();
  ArrayBuilder images(session.arena());
  ArrayBuilder values(session.arena());
  for (const PolicyException* exception : exceptions) {
    Trace::Section section(trace, trace != nullptr ? "exception " + exception->full_name() : "");
    const auto& own = static_cast<const Exception&>(*exception);
    const bool applies = own.suits(*result_.policy) &&
                         Session(session.inputs(), result_.policy->ns, own.frame.variables)
                             .all_hold(own.frame.conditions)
                             .value_or(false);
    section.conclude(applies);
    if (!applies) continue;
    const Value spec = exception->source.value()["spec"];
    images.append(spec["images"].items());
    values.append(spec["allowedValues"].items());
    const bool is_whole = spec["images"].size() == 0 && spec["allowedValues"].size() == 0;
    (is_whole ? result_.exceptions : result_.relaxed_by).push_back(exception);
  }
  session.allowed_images = images.build();
  session.allowed_values = values.build();
  if (!result_.exceptions.empty()) report_exceptions();
  return !result_.exceptions.empty();
}

void Run::report_exceptions() {
  const auto priority = [](const PolicyException* exception) {
    const Value label = kube::labels_of(exception->source.value())["polex.kyverno.io/priority"];
    return parse_int(label.as_string()).value_or(0);
  };
  const PolicyException* decisive = std::ranges::max(result_.exceptions, {}, priority);
  const bool passes = decisive->source.value()["spec"]["reportResult"].as_string() == "pass";
  for (const auto& [key, note] : decisive->source.value()["spec"]["properties"].members()) {
    session.arena().charge_bytes(key.size() + note.size());
    result_.properties.emplace_back(fmt::format("exception.{}", key), note.as_string());
  }
  std::vector<std::string> names(result_.exceptions.size());
  std::ranges::transform(result_.exceptions, names.begin(), &PolicyException::full_name);
  result_.conclude(passes ? Outcome::kPass : Outcome::kSkip,
                   fmt::format("rule is {} due to policy exception: {}",
                               passes ? "passed" : "skipped", join(names, ", ")));
}

void Run::fault(const Snippet& expression, std::string_view error) {
  if (frame_.dialect == Frame::Dialect::kValidating)
    return result_.conclude(Outcome::kError, fmt::format("failed to load context: {}", error));
  result_.conclude(frame_.dialect == Frame::Dialect::kEmbedded ? Outcome::kFail : Outcome::kError,
                   describe_error(expression, error), true);
}

bool Run::enter() {
  if (frame_.conditions.empty()) return true;
  const bool embedded = frame_.dialect == Frame::Dialect::kEmbedded;
  Trace::Section section(session.inputs().trace(),
                         embedded ? "celPreconditions" : "matchConditions");
  const auto answer = session.all_hold(frame_.conditions);
  section.conclude(answer.value_or(false));
  if (answer && *answer) return true;
  if (answer ||
      (frame_.dialect == Frame::Dialect::kValidating &&
       (result_.policy->monitors ? !result_.policy->would_fail_closed
                                 : result_.policy->failure_policy == FailurePolicy::kIgnore))) {
    result_.conclude(Outcome::kSkip, embedded ? "cel preconditions not met" : "skip");
  } else {
    fault(answer.error().expression->source(), answer.error().message);
  }
  return false;
}

void Run::for_each_parameter(const std::function<bool()>& step) {
  if (!frame_.parameters) return static_cast<void>(enter() && step());
  const auto found = frame_.parameters->find(session);
  if (!found)
    return result_.conclude(Outcome::kError,
                            "error in parameterized resource: " + found.error().message);
  bool entered = false;
  for (const Value params : *found) {
    session.params = params;
    session.forget_variables();
    if (!enter()) {
      if (result_.outcome == Outcome::kSkip) continue;
      return;
    }
    entered = true;
    result_.conclude(Outcome::kPass, "");
    if (!step()) return;
  }
  if (entered) result_.conclude(Outcome::kPass, "");
}

void Run::validate(const Validations& validations, std::string_view fallback) {
  const auto step = [&] { return holds(validations, fallback); };
  for_each_parameter(std::ref(step));
}

bool Run::annotate(const Validations& validations) {
  auto annotations = validations.annotate(session);
  if (annotations) std::ranges::move(*annotations, std::back_inserter(result_.properties));
  if (!annotations) result_.conclude(Outcome::kError, annotations.error().message);
  return annotations.has_value();
}

bool Run::holds(const Validations& validations, std::string_view fallback) {
  const auto miss = validations.first_miss(session);
  const bool annotated = annotate(validations);
  if (!miss) return annotated;
  const Snippet& source = miss->expression->source();
  result_.violations.push_back({"", "true", miss->error ? "an error" : "false", source.where});
  if (miss->error) {
    fault(source, *miss->error);
  } else if (!miss->message.empty() || !fallback.empty()) {
    result_.conclude(Outcome::kFail, miss->message.empty() ? std::string(fallback) : miss->message,
                     miss->message_failed);
  } else {
    result_.conclude(Outcome::kFail,
                     frame_.dialect == Frame::Dialect::kValidating
                         ? fmt::format("CEL expression validation failed at index {}", miss->index)
                         : fmt::format("failed expression: {}", trim(source.text)));
  }
  return false;
}

}  // namespace usher::cel_format
