#pragma once
#include <span>
#include <string>

#include "engine/formats/classic/context/conditions.h"
#include "engine/formats/classic/context/entries.h"

namespace usher::context {

// The `context` and `preconditions` that open a rule, a loop's body or a target. Immutable.
class Preamble {
 public:
  [[nodiscard]] static Result<Preamble> compile(const Node& owner, Compiler& compiler);
  // Declares the entries, in the caller's frame, and tests the preconditions.
  [[nodiscard]] Result<Conditions::Answer> enter(Scope& scope) const;
  bool empty() const { return entries_.empty() && preconditions_.empty(); }
  bool has_entries() const { return !entries_.empty(); }
  const Conditions& preconditions() const { return preconditions_; }

 private:
  Entries entries_;
  Conditions preconditions_;
};

// What the `foreach` entries of all three kinds of rule share. Immutable.
class Loop {
 public:
  // Marks, for its life, that `compiler` is inside one more loop.
  class Nesting {
   public:
    explicit Nesting(Compiler& compiler) : compiler_(compiler) { ++compiler_.loop_depth; }
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { --compiler_.loop_depth; }

   private:
    Compiler& compiler_;
  };

  // Call it, and compile the body, within a Nesting.
  [[nodiscard]] static Result<Loop> compile(const Node& entry, Compiler& compiler);

  // The elements; a value that is no list is the only one. A missing key is Cause::kNotFound.
  [[nodiscard]] Result<std::span<const Value>> elements(Scope& scope) const;

  // Takes step number `step` through `elements`, in the entry's order: binds `element` and
  // `elementIndex` in the caller's frame. False for null, and when the preconditions are not met.
  [[nodiscard]] Result<bool> enter(std::span<const Value> elements, std::size_t step,
                                   Scope& scope) const;

 private:
  Expression list_;
  Location where_;
  Preamble preamble_;
  bool descending_ = false;
  // element0 and elementIndex0 for the outermost loop, and so on.
  std::string numbered_element_;
  std::string numbered_index_;
};

}  // namespace usher::context
