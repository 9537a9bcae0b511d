#pragma once
#include <optional>

#include "engine/jmespath/function.h"

namespace usher::jmespath {

// One evaluation of one syntax tree. For this folder only.
class Interpreter {
 public:
  // `variables` are the root's members or what `$name` reads, and may be null. Unless it `lends`,
  // no result points into the tree.
  Interpreter(const Snippet& source, Dialect dialect, bool lends, Variables* variables,
              Ambient& ambient, Arena& arena)
      : source_(source),
        dialect_(dialect),
        lends_(lends),
        variables_(variables),
        ambient_(ambient),
        arena_(arena) {}

  // A root that stands for the variables, so that only those that are read get made.
  static Value variables_root();

  [[nodiscard]] Result<Value> run(const Expr& expr, Value root);

 private:
  friend struct Call;
  // Empty when evaluation stopped, for the reason in `missing_` or else in `failure_`. Unlike a
  // std::optional, it is returned in registers.
  class Step {
   public:
    Step(Value value) : value_(value) {}
    Step(std::nullopt_t) : value_(Value::array({&kMark, 0})) {}
    explicit operator bool() const { return !value_.same_as(*Step(std::nullopt)); }
    Value operator*() const { return value_; }
    const Value* operator->() const { return &value_; }

   private:
    static constexpr Value kMark{};
    Value value_;
  };
  struct Binding {
    std::string_view name;
    Value value;
    const Binding* outer;
  };

  Step eval(const Expr& expr, Value current);
  // The same, with null for a missing key.
  Step lenient(const Expr& expr, Value current);
  // The same, with null for a function's failure too: Kyverno drops it before [], [?] and .*
  Step forgiving(const Expr& expr, Value current);

  Step field(const Expr& expr, Value current);
  Step variable(const Expr& expr);
  Step slice(const Expr& expr, Value current);
  Step flatten(const Expr& expr, Value current);
  Step project(const Expr& expr, Value current);
  Step select(const Expr& expr, Value current);
  Step binary(const Expr& expr, Value current);
  Step call(const Expr& expr, Value current);
  Step let(const Expr& expr, Value current);
  Step stop(const Expr& expr, std::string message);
  Step abandon(Diagnostic failure);

  const Snippet& source_;
  Dialect dialect_;
  bool lends_;
  Variables* variables_;
  Ambient& ambient_;
  Arena& arena_;
  Value root_;
  const Binding* bindings_ = nullptr;
  const Expr* missing_ = nullptr;
  std::optional<Diagnostic> failure_;
  bool abandoned_ = false;  // a variable could not be made, which nothing forgives
};

}  // namespace usher::jmespath
