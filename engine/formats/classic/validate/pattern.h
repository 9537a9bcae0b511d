#pragma once
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/formats/classic/context/value_template.h"
#include "engine/model/violation.h"

namespace usher::validate {

// An overlay that a value must fit, with anchors and operators. Immutable.
class Pattern {
 public:
  struct Tree;
  struct Step;

  // How a value fitted. Building it costs no text; it lives as long as the pattern and the arena.
  struct Fit {
    // kSkip: a condition anchor is not met. kError: the value fails, and lacks everywhere a key
    // that an anchor asks about, so the pattern may be written for another shape.
    Outcome outcome = Outcome::kPass;
    const Step* steps = nullptr;
    std::optional<Value> actual;
    Value expected;  // null with `wanted`
    std::string_view wanted;
    const Location* where = nullptr;
    // A field that "*" asks for is reported at its parent.
    bool at_parent = false;
    // Of a skip: whether a global anchor made it, and some of the anchors that were unmet before.
    bool global = false;
    Fit* earlier = nullptr;

    // As in "/spec/containers/0/image/".
    std::string path() const;
    Violation violation() const;
    // Of a skip, in Kyverno's words.
    std::string unmet_anchors() const;
  };

  // `path` leads to the pattern within what holds it.
  [[nodiscard]] static Result<Pattern> compile(const Node& node, context::Compiler& compiler,
                                               const context::FieldPath& path = {});
  // Fails when a variable cannot be resolved. The walk ends at the first violation; for a value
  // that has one, `every` is given them all, at no charge to the scope's budget.
  [[nodiscard]] Result<Fit> fit(Value value, context::Scope& scope,
                                std::vector<Violation>* every = nullptr) const;

  // Says whether each of many values passes, with the variables resolved once for all of them. It
  // lives as long as the pattern and the arena.
  using Test = std::function<bool(Value)>;
  [[nodiscard]] Result<Test> as_test(context::Scope& scope) const;

  const Tree& tree() const { return *tree_; }

 private:
  std::shared_ptr<const Tree> tree_;
};

}  // namespace usher::validate
