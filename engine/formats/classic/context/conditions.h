#pragma once
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/formats/classic/context/operators.h"
#include "engine/formats/classic/context/value_template.h"

namespace usher::context {

// Preconditions, or the conditions of a `deny`: {any, all}, or a list that must all hold. With none
// at all, they hold. Immutable.
class Conditions {
 public:
  struct Operand {
    ValueTemplate value;
    std::string text;  // as written, if it has a variable
    // The one chain of fields that it reads, from the variable on. Empty for none or several.
    FieldPath field;
    bool is_field = false;  // it gives that field as it is, or a default
  };
  struct Condition {
    Operand key;
    const Operator* op = nullptr;
    Operand value;
    Template message;
    Location where;
  };
  // One condition that decided the answer, with its operands filled in.
  struct Reason {
    const Condition* condition;
    Value key;
    Value value;
  };
  struct Answer {
    bool holds = true;
    // The conditions that agree with the answer, in the scope's arena.
    std::span<const Reason> reasons;

    // Their own messages, joined by "; ".
    std::string message(Scope& scope) const;
  };

  // `node` has passed its shape check, and may be null.
  [[nodiscard]] static Result<Conditions> compile(const Node& node, Compiler& compiler);
  // Stops at the first condition that settles the answer.
  [[nodiscard]] Result<Answer> evaluate(Scope& scope) const;
  bool empty() const { return !has_any_ && all_.empty(); }
  bool has_any() const { return has_any_; }
  std::span<const Condition> any() const { return any_; }
  std::span<const Condition> all() const { return all_; }

 private:
  static Result<std::vector<Condition>> compile_list(const Node& list, Compiler& compiler);

  bool has_any_ = false;  // an `any` that is empty does not hold
  std::vector<Condition> any_;
  std::vector<Condition> all_;
};

}  // namespace usher::context
