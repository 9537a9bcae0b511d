#pragma once
#include <cstddef>
#include <random>

#include "engine/value/arena.h"
#include "engine/value/value.h"

namespace usher::testing {

// Seeded values for property tests, rich in the text that serialisers get wrong.
class RandomValues {
 public:
  RandomValues(unsigned seed, Arena& arena) : random_(seed), arena_(arena) {}

  Value object(int depth = 3);
  // `value` with a few of its parts added, removed or replaced.
  Value changed(Value value);

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }
  std::string_view text();
  Value any(int depth);

  std::mt19937 random_;
  Arena& arena_;
};

}  // namespace usher::testing
