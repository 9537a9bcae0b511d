#pragma once
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "engine/formats/classic/validate/pattern_tree.h"

namespace usher::validate {

// Patterns merged by their paths, so that one walk of an object tries them all, and a part that
// several have is tried once. It borrows them. Any thread may walk it once they are added.
class PatternTrie {
 public:
  // For a pattern without variables. They are numbered from 0.
  void add(const Pattern& pattern) { merge(0, pattern.tree().root, size_++); }
  std::uint32_t size() const { return size_; }

  // For each pattern, false only if the object fits it. Its own walk may find that it fits anyway.
  std::span<const bool> doubts(Value object, Arena& arena) const;

 private:
  using Patterns = std::vector<std::uint32_t>;
  struct Branch {
    std::string key;
    std::uint32_t node;
  };
  // A part that is not taken apart further: a scalar, or a map whose keys depend on one another.
  struct Leaf {
    context::ScalarPattern scalar;
    const PatternNode* whole;
    Patterns patterns;
  };
  // One path, and which patterns want what of it.
  struct Node {
    std::vector<Branch> fields;
    std::uint32_t items = 0;  // the root stands for none
    std::vector<Leaf> leaves;
    Patterns want_map;
    Patterns want_list;
    Patterns want_value;
    Patterns want_nothing;
  };
  struct Walker;

  void merge(std::uint32_t at, const PatternNode& part, std::uint32_t pattern);
  std::uint32_t field_of(std::uint32_t at, std::string_view key);

  std::vector<Node> nodes_{1};
  std::uint32_t size_ = 0;
  // Where each node has a key, and a leaf with this JSON.
  std::map<std::pair<std::uint32_t, std::string_view>, std::uint32_t> fields_;
  std::map<std::pair<std::uint32_t, std::string>, std::size_t> leaves_;
};

}  // namespace usher::validate
