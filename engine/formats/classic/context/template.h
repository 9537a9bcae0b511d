#pragma once
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/formats/classic/context/compiler.h"
#include "engine/formats/classic/context/scope.h"
#include "engine/jmespath/query.h"

namespace usher::context {

// The keys and indexes that lead to a template within its pattern or patch.
using FieldPath = std::vector<std::string>;

// The length of the {{ }} that `text` starts with, or 0 when it starts with none.
std::size_t variable_length(std::string_view text);

// Text with {{ expressions }} in it. What they give is data: it is never searched for more.
// "\{{" is a plain "{{". Immutable.
class Template {
 public:
  Template() = default;
  // `{{ @ }}` reads the field at `path` of the target, or of the request's object.
  [[nodiscard]] static Result<Template> compile(const Snippet& source, Compiler& compiler,
                                                const FieldPath& path = {});
  // For text that only tells of an outcome, and so is no part of Compiler::deciding.
  [[nodiscard]] static Result<Template> compile_message(const Snippet& source, Compiler& compiler);

  bool is_constant() const { return !has_variables_; }
  // The text of a constant template.
  std::string_view constant() const;

  // A template that is one {{ }} and nothing else gives that value, of any type. Otherwise values
  // that are not strings are written as JSON.
  [[nodiscard]] Result<Value> evaluate(Scope& scope) const;
  // Always as text.
  [[nodiscard]] Result<std::string_view> text(Scope& scope) const;
  // For a message: a variable that cannot be resolved stays as it was written.
  std::string best_effort(Scope& scope) const;

 private:
  struct Part {
    std::string text;  // for a variable, with its braces
    std::optional<jmespath::Query> query;
    std::shared_ptr<const Template> nested;  // gives the text of the query
    std::string name;  // of the variable, where the query is no more than that
    bool is_variable() const { return query || nested; }
  };

  static Result<Part> compile_variable(const Snippet& source, Compiler& compiler,
                                       const FieldPath& path);
  Result<Value> evaluate(const Part& part, Scope& scope) const;

  std::vector<Part> parts_;
  bool has_variables_ = false;
  Location where_;
  std::string pointer_;
};

// A JMESPath expression as a field holds it, without braces. It may be built by {{ }} within it.
class Expression {
 public:
  enum class OnSyntaxError { kRefuse, kWarn };  // after a warning, evaluating gives the error

  enum class Input { kVariables, kGiven };

  [[nodiscard]] static Result<Expression> compile(const Snippet& source, Compiler& compiler,
                                                  Input input,
                                                  OnSyntaxError mode = OnSyntaxError::kRefuse);
  // On the scope's variables, or else on `input`.
  [[nodiscard]] Result<Value> evaluate(Scope& scope, std::optional<Value> input = {}) const;
  const std::string& text() const { return text_; }

 private:
  std::string text_;
  std::optional<jmespath::Query> query_;
  Template source_;
  std::optional<Diagnostic> fault_;
};

// A string as it is, and anything else as JSON.
std::string_view as_text(Value value, Arena& arena);

}  // namespace usher::context
