#pragma once
#include <optional>
#include <span>
#include <vector>

#include "engine/formats/classic/context/template.h"
#include "engine/value/node.h"

namespace usher::context {

// Any value with templates in its strings and keys. Parts without one are shared, not rebuilt.
// Immutable.
class ValueTemplate {
 public:
  ValueTemplate() = default;  // null
  [[nodiscard]] static Result<ValueTemplate> compile(const Node& node, Compiler& compiler,
                                                     const FieldPath& path = {});

  // The result lives as long as this template and the scope's arena.
  [[nodiscard]] Result<Value> evaluate(Scope& scope) const;
  bool is_constant() const { return constant_; }
  Value written() const { return source_.value(); }

 private:
  Document source_;
  bool constant_ = true;
  std::optional<Template> text_;         // of a string
  std::vector<Template> keys_;           // of an object
  std::vector<ValueTemplate> children_;  // of an object or a list
};

// Whether `text` reads differently once templates and their escapes are filled in.
bool needs_rendering(std::string_view text);

// `path` with one more key, less its anchor, or one more index.
FieldPath operator/(FieldPath path, std::string_view key);
FieldPath operator/(FieldPath path, std::size_t index);

// The templated parts of a compiled tree. They are all evaluated before the tree is walked, so that
// one that cannot be resolved is an error whichever branches the walk takes.
class Slots {
 public:
  // Returns the slot's index.
  [[nodiscard]] Result<std::size_t> add(const Node& node, Compiler& compiler,
                                        const FieldPath& path);
  [[nodiscard]] Result<std::span<const Value>> fill(Scope& scope) const;
  bool empty() const { return templates_.empty(); }

 private:
  std::vector<ValueTemplate> templates_;
};

}  // namespace usher::context
