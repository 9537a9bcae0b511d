#pragma once
#include <memory>
#include <string_view>

#include "engine/value/arena.h"
#include "engine/value/value.h"

namespace usher {

// A Value that keeps its memory alive. Copies share it, and any thread may read it.
class Document {
 public:
  Document() = default;  // null
  // `root` must live in `arena`, which nobody may change afterwards.
  Document(Value root, std::shared_ptr<const Arena> arena)
      : root_(root), arena_(std::move(arena)) {}
  // Copies `value` into one block of exactly its size.
  static Document copy_of(Value value);

  Value value() const { return root_; }
  Value operator[](std::string_view key) const { return root_[key]; }
  // A part of this document, which keeps the whole alive.
  Document part(Value inner) const { return {inner, arena_}; }

 private:
  Value root_;
  std::shared_ptr<const Arena> arena_;
};

}  // namespace usher
