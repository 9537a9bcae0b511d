#pragma once
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <limits>
#include <stdexcept>
#include <string_view>
#include <type_traits>

namespace usher {

// What one evaluation may spend.
struct Budget {
  std::uint64_t steps = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t bytes = std::numeric_limits<std::uint64_t>::max();
  // Asked every few thousand steps, since the engine has no clock. May be empty.
  std::function<bool()> out_of_time;
};

// The one exception that the engine throws. Whoever sets a budget catches it.
class BudgetExceeded : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The memory of one request or one cached object, freed all at once, and the meter of the work done
// in it. For one thread at a time. It runs no destructors.
class Arena {
 public:
  explicit Arena(std::size_t first_block = 4096) : next_block_(first_block) {}
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  // Room for `count` objects, not initialised.
  template <class T>
  T* allocate(std::size_t count) {
    static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= kAlignment);
    const std::size_t size = aligned(count * sizeof(T));
    if (size > static_cast<std::size_t>(end_ - next_)) grow(size);
    char* start = next_;
    next_ += size;
    return reinterpret_cast<T*>(start);
  }

  std::string_view copy(std::string_view text) {
    if (text.empty()) return {};
    char* start = allocate<char>(text.size());
    std::memcpy(start, text.data(), text.size());
    return {start, text.size()};
  }

  // Starts metering afresh. An arena has no limit until this is called.
  void set_budget(const Budget& budget);
  // Call before the work. A step is about one node visited, or 64 bytes of text scanned.
  void charge(std::uint64_t steps = 1) {
    steps_ += steps;
    if (steps_ >= next_check_) check_budget();
  }
  // Call before building `bytes` of text outside the arena.
  void charge_bytes(std::uint64_t bytes);
  // The same check with no charge, for text that may never be built.
  void require_room(std::uint64_t bytes) const;

  // Ends every value in the arena and lifts the budget. Keeps a small block for the next use.
  void reset();

  static constexpr std::size_t aligned(std::size_t size) {
    return (size + kAlignment - 1) & ~(kAlignment - 1);
  }

 private:
  static constexpr std::size_t kAlignment = 8;
  struct Block {
    Block* previous;
    std::size_t size;
  };

  void grow(std::size_t size);
  void check_budget();
  static void release(Block* block);

  char* next_ = nullptr;
  char* end_ = nullptr;
  Block* block_ = nullptr;
  std::size_t next_block_;
  std::uint64_t steps_ = 0;
  std::uint64_t bytes_ = 0;
  std::uint64_t next_check_ = std::numeric_limits<std::uint64_t>::max();
  Budget budget_;
};

}  // namespace usher
