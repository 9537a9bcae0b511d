#pragma once
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/formats/classic/context/conditions.h"

namespace usher::context {

// The conditions of many rules, of which each operand and each comparison is evaluated once. They
// must read nothing but the request. It borrows them. Any thread may ask once they are added.
class SharedConditions {
 public:
  // One rule's conditions, as a range of `listed_`.
  struct List {
    std::uint32_t any = 0;
    std::uint32_t all = 0;
    std::uint32_t end = 0;
    bool has_any = false;
  };

  // What is known of one request.
  class Answers {
   public:
    Answers(const SharedConditions& shared, Scope& scope);
    // Nothing where evaluating them gives an error.
    std::optional<bool> holds(const List& list);

   private:
    std::optional<bool> test(std::uint32_t index);
    const Value* operand(std::uint32_t index);

    const SharedConditions& shared_;
    Scope& scope_;
    std::span<std::optional<Value>> operands_;
    std::span<std::optional<bool>> tests_;
  };

  List add(const Conditions& conditions);

 private:
  struct Test {
    std::uint32_t key;
    const Operator* op;
    std::uint32_t value;
    auto operator<=>(const Test&) const = default;
  };
  struct Operand {
    const ValueTemplate* variable;  // null for a constant
    Value constant;
  };

  std::uint32_t add(const ValueTemplate& operand);

  std::vector<Operand> operands_;
  std::vector<Test> tests_;
  std::vector<std::uint32_t> listed_;  // tests
  std::map<std::string, std::uint32_t> operand_by_json_;
  std::map<Test, std::uint32_t> known_tests_;
};

}  // namespace usher::context
