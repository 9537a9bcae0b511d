#pragma once
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>

#include "engine/value/memory_budget.h"

namespace usher {

// What one evaluation may spend.
struct Budget {
  std::uint64_t steps = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t bytes = std::numeric_limits<std::uint64_t>::max();
  // Asked every few thousand steps, since the engine has no clock. May be null.
  const std::function<bool()>* out_of_time = nullptr;
  // Work with a limit on its bytes also ends, with MemoryRefused, when the process has no room. Set
  // this where a failure would be kept as the answer.
  bool assured = false;
};

// The memory of one request or one cached object, freed all at once, and the meter of the work done
// in it. For one thread at a time. It runs no destructors. All that it holds counts in the
// MemoryBudget, but only under a Budget is it refused any.
class Arena {
  struct Block {
    Block* previous;
    std::size_t size;
  };

 public:
  // A large arena grows by blocks of at least this, for the allocator to map and unmap one by one.
  static constexpr std::size_t kLargeBlock = std::size_t{1} << 20;

  explicit Arena(std::size_t first_block = 4096) : next_block_(first_block) {}
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  // Room for `count` objects, not initialised.
  template <class T>
  T* allocate(std::size_t count) {
    static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= kAlignment);
    const std::size_t size = aligned(count * sizeof(T));
    if (size > static_cast<std::size_t>(end_ - next_)) return reinterpret_cast<T*>(grow(size));
    char* start = next_;
    next_ += size;
    return reinterpret_cast<T*>(start);
  }

  // `count` objects, each as T{} makes it.
  template <class T>
  std::span<T> make(std::size_t count) {
    T* const first = allocate<T>(count);
    std::uninitialized_value_construct_n(first, count);
    return {first, count};
  }

  std::string_view copy(std::string_view text) {
    if (text.empty()) return {};
    char* start = allocate<char>(text.size());
    std::memcpy(start, text.data(), text.size());
    return {start, text.size()};
  }

  // Starts metering afresh, but for `spent` bytes. An arena has no limit until this is called.
  void set_budget(const Budget& budget, std::uint64_t spent = 0);
  // Call before the work. A step is about one node visited, or 64 bytes of text scanned.
  void charge(std::uint64_t steps = 1) {
    steps_ += steps;
    if (steps_ >= next_check_) check_budget();
  }
  // Call before building `bytes` of text outside the arena. It counts as held until the budget is
  // next set.
  void charge_bytes(std::uint64_t bytes);
  // The same check with no charge, for text that may never be built.
  void require_room(std::uint64_t bytes) const;
  // `wanted` while the arena may be refused memory, and otherwise kAssured.
  Demand demand(Demand wanted) const {
    return budget_.assured || budget_.bytes == Budget().bytes ? Demand::kAssured : wanted;
  }

  // Whether what it takes from now on must leave room for work that matters more.
  void set_yielding(bool yields) { yields_ = yields; }

  // The bytes that it holds.
  std::size_t size() const { return blocks_.size(); }
  struct Mark {
    Block* block;
    Block* previous;
    char* next;
    char* end;
    std::size_t size;
  };
  Mark mark() const {
    return {block_, block_ != nullptr ? block_->previous : nullptr, next_, end_, size()};
  }
  // Ends every value that was made since `mark`.
  void rewind(const Mark& mark);

  // Ends every value in the arena and lifts the budget. Keeps a small block for the next use.
  void reset();

  static constexpr std::size_t aligned(std::size_t size) {
    return (size + kAlignment - 1) & ~(kAlignment - 1);
  }

 private:
  static constexpr std::size_t kAlignment = 8;

  char* grow(std::size_t size);
  void check_bytes(std::uint64_t bytes) const;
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
  bool yields_ = false;
  Reservation blocks_;
  Reservation outside_;
  std::uint64_t unreserved_ = 0;  // charged, and not yet in `outside_`
};

}  // namespace usher
