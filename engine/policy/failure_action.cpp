#include "engine/policy/failure_action.h"

#include <algorithm>

#include <fmt/core.h>

#include "engine/match/filter.h"
#include "engine/value/text.h"

namespace usher {
namespace {

FailureAction action_of(const Node& node) {
  return to_lower(node.text()) == "enforce" ? FailureAction::kEnforce : FailureAction::kAudit;
}

}  // namespace

Result<void> FailureActions::add_overrides(const Node& list) {
  const std::size_t first = overrides_.size();
  for (const Node& node : list.items()) {
    if (!node["action"]) return fail(node.where(), "an override needs an action");
    Override added{action_of(node["action"]), node["namespaces"].texts()};
    if (const Node selector = node["namespaceSelector"]) {
      auto compiled = kube::LabelSelector::from_value(selector.value());
      if (!compiled) return fail(selector.where(), compiled.error().message);
      added.selector = *std::move(compiled);
    }
    for (const Override& earlier : std::span(overrides_).subspan(first)) {
      for (const std::string& ns : earlier.namespaces) {
        const bool overlaps = match::any_wildcard_matches(added.namespaces, ns) ||
                              std::ranges::any_of(added.namespaces, [&](const std::string& other) {
                                return match::any_wildcard_matches({ns}, other);
                              });
        if (overlaps && earlier.action != added.action) {
          return fail(
              node["namespaces"].where(),
              fmt::format("conflicting namespaces: an earlier override gives {} the other action",
                          ns));
        }
      }
    }
    overrides_.push_back(std::move(added));
  }
  return {};
}

Result<FailureActions> FailureActions::compile(const Node& spec, const Node& validate) {
  FailureActions out;
  const Node own = validate["failureAction"];
  out.otherwise_ = action_of(own ? own : spec["validationFailureAction"]);
  USHER_CHECK(out.add_overrides(validate["failureActionOverrides"]));
  if (!own) USHER_CHECK(out.add_overrides(spec["validationFailureActionOverrides"]));
  return out;
}

bool FailureActions::may_enforce() const {
  return otherwise_ == FailureAction::kEnforce ||
         std::ranges::count(overrides_, FailureAction::kEnforce, &Override::action) > 0;
}

Result<FailureAction> FailureActions::choose(context::RequestVariables& request) const {
  for (const Override& entry : overrides_) {
    const bool named = entry.namespaces.empty()
                           ? entry.selector.has_value()
                           : match::any_wildcard_matches(entry.namespaces, request.request().ns);
    if (!named) continue;
    if (!entry.selector) return entry.action;
    USHER_TRY(const Value labels, request.namespace_labels());
    if (entry.selector->matches(labels)) return entry.action;
  }
  return otherwise_;
}

}  // namespace usher
