#include "engine/formats/classic/context/shared_conditions.h"

#include "engine/value/json.h"

namespace usher::context {

std::uint32_t SharedConditions::add(const ValueTemplate& operand) {
  const auto [known, is_new] =
      operand_by_json_.try_emplace(to_json(operand.written()), operands_.size());
  if (is_new) operands_.push_back({operand.is_constant() ? nullptr : &operand, operand.written()});
  return known->second;
}

SharedConditions::List SharedConditions::add(const Conditions& conditions) {
  const auto append = [this](std::span<const Conditions::Condition> part) {
    for (const Conditions::Condition& condition : part) {
      const Test test{add(condition.key.value), condition.op, add(condition.value.value)};
      const auto [known, is_new] = known_tests_.try_emplace(test, tests_.size());
      if (is_new) tests_.push_back(test);
      listed_.push_back(known->second);
    }
    return static_cast<std::uint32_t>(listed_.size());
  };
  return {append({}), append(conditions.any()), append(conditions.all()), conditions.has_any()};
}

SharedConditions::Answers::Answers(const SharedConditions& shared, Scope& scope)
    : shared_(shared),
      scope_(scope),
      operands_(scope.arena().make<std::optional<Value>>(shared.operands_.size())),
      tests_(scope.arena().make<std::optional<bool>>(shared.tests_.size())) {}

const Value* SharedConditions::Answers::operand(std::uint32_t index) {
  const Operand& operand = shared_.operands_[index];
  if (operand.variable == nullptr) return &operand.constant;
  if (!operands_[index]) {
    const Result<Value> value = operand.variable->evaluate(scope_);
    if (!value) return nullptr;
    operands_[index] = *value;
  }
  return &*operands_[index];
}

std::optional<bool> SharedConditions::Answers::test(std::uint32_t index) {
  scope_.arena().charge();
  if (tests_[index]) return tests_[index];
  const Test& test = shared_.tests_[index];
  const Value* key = operand(test.key);
  const Value* value = operand(test.value);
  if (key == nullptr || value == nullptr) return std::nullopt;
  return tests_[index] = test.op->holds(*key, *value, scope_.arena());
}

std::optional<bool> SharedConditions::Answers::holds(const List& list) {
  std::optional<bool> any = !list.has_any;
  for (std::uint32_t at = list.any; at < list.all && any == false; ++at)
    any = test(shared_.listed_[at]);
  std::optional<bool> all = true;
  for (std::uint32_t at = list.all; at < list.end && all == true; ++at)
    all = test(shared_.listed_[at]);
  if (!any || !all) return std::nullopt;
  return *any && *all;
}

}  // namespace usher::context
