#include "engine/value/arena.h"

#include <algorithm>
#include <new>

#include <fmt/core.h>

namespace usher {
namespace {
constexpr std::size_t kLargestUsualBlock = std::size_t{256} << 10;
constexpr std::uint64_t kStepsBetweenClockReads = 8192;
}  // namespace

Arena::~Arena() { release(block_); }

void Arena::release(Block* block) {
  while (block != nullptr) {
    Block* previous = block->previous;
    ::operator delete(block);
    block = previous;
  }
}

void Arena::grow(std::size_t size) {
  const std::size_t capacity = std::max(size, next_block_);
  charge_bytes(capacity);
  block_ = new (::operator new(sizeof(Block) + capacity)) Block{block_, capacity};
  next_ = reinterpret_cast<char*>(block_ + 1);
  end_ = next_ + capacity;
  next_block_ = std::min(capacity * 2, kLargestUsualBlock);
}

void Arena::set_budget(const Budget& budget) {
  budget_ = budget;
  steps_ = 0;
  bytes_ = 0;
  next_check_ = std::min(budget_.steps, kStepsBetweenClockReads);
}

void Arena::charge_bytes(std::uint64_t bytes) {
  require_room(bytes);
  bytes_ += bytes;
}

void Arena::require_room(std::uint64_t bytes) const {
  if (bytes > budget_.bytes - bytes_) {
    throw BudgetExceeded(fmt::format("evaluation needs more than {} bytes", budget_.bytes));
  }
}

void Arena::check_budget() {
  if (steps_ >= budget_.steps) {
    throw BudgetExceeded(fmt::format("evaluation needs more than {} steps", budget_.steps));
  }
  if (budget_.out_of_time && budget_.out_of_time()) {
    throw BudgetExceeded("evaluation ran out of time");
  }
  next_check_ = std::min(budget_.steps, steps_ + kStepsBetweenClockReads);
}

void Arena::reset() {
  set_budget({});
  if (block_ == nullptr) return;
  release(block_->previous);
  block_->previous = nullptr;
  if (block_->size > kLargestUsualBlock) {
    release(block_);
    block_ = nullptr;
    next_ = end_ = nullptr;
    return;
  }
  next_ = reinterpret_cast<char*>(block_ + 1);
}

}  // namespace usher
