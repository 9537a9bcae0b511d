#include "engine/value/memory_budget.h"

#include <fmt/core.h>

namespace usher {
namespace {

constexpr std::string_view kOutOfMemory = "usher is short of memory";

constinit MemoryBudget process_budget;

bool fits_under(std::size_t most, std::size_t used, std::size_t bytes) {
  return used <= most && bytes <= most - used;
}

bool add_under(std::size_t most, std::atomic<std::size_t>& used, std::size_t bytes) {
  for (std::size_t before = used; fits_under(most, before, bytes);) {
    if (used.compare_exchange_weak(before, before + bytes)) return true;
  }
  return false;
}

}  // namespace

bool MemoryRefused::is_behind(std::string_view message) {
  return message.find(kOutOfMemory) != std::string_view::npos;
}

MemoryBudget& MemoryBudget::process() { return process_budget; }

bool MemoryBudget::has_room(std::size_t bytes) const {
  return fits_under(capacity(), common_, bytes);
}

MemoryRefused MemoryBudget::refusal(Demand demand) {
  ++refusals_.at(static_cast<std::size_t>(demand));
  const char* what = demand == Demand::kBody     ? "this request"
                     : demand == Demand::kLookup ? "the reply to a lookup"
                                                 : "this evaluation";
  return MemoryRefused(fmt::format("{}: {} does not fit in what is left of {} MiB", kOutOfMemory,
                                   what, limit() >> 20));
}

std::uint64_t MemoryBudget::take_refusals(Demand demand) {
  return refusals_.at(static_cast<std::size_t>(demand)).exchange(0);
}

Reservation& Reservation::operator=(Reservation&& other) noexcept {
  if (this == &other) return *this;
  clear();
  common_ = std::exchange(other.common_, 0);
  set_aside_ = std::exchange(other.set_aside_, 0);
  return *this;
}

bool Reservation::try_grow(std::size_t bytes, bool yields) {
  MemoryBudget& budget = process_budget;
  if (bytes == 0 || add_under(budget.capacity() / (yields ? 2 : 1), budget.common_, bytes)) {
    common_ += bytes;
    return true;
  }
  if (!fits_under(MemoryBudget::kSmall, set_aside_, bytes) ||
      !add_under(budget.limit() - budget.capacity(), budget.set_aside_, bytes)) {
    return false;
  }
  set_aside_ += bytes;
  return true;
}

void Reservation::grow(std::size_t bytes, Demand demand, bool yields) {
  if (demand == Demand::kAssured) {
    process_budget.common_ += bytes;
    common_ += bytes;
  } else if (!try_grow(bytes, yields)) {
    throw process_budget.refusal(demand);
  }
}

void Reservation::give_back() {
  process_budget.common_ -= std::exchange(common_, 0);
  if (set_aside_ > 0) process_budget.set_aside_ -= std::exchange(set_aside_, 0);
}

// In runs whose count fits a byte, so that the loop takes 16 bytes at a time.
std::size_t most_json_values(std::string_view json) {
  constexpr std::size_t kRun = 224;
  std::size_t values = 0;
  for (std::size_t start = 0; start < json.size(); start += kRun) {
    std::uint8_t marks = 0;
    for (const char c : json.substr(start, kRun)) {
      for (const char mark : {',', ':', '[', '{'}) marks += c == mark ? 1 : 0;
    }
    values += marks;
  }
  return values;
}

// Text is copied, unescaped and kept. Each value takes a place in the parser's working memory and
// in the result.
std::size_t bytes_to_parse(std::string_view json) {
  constexpr std::size_t kCopies = 3;
  constexpr std::size_t kBytesForValue = 40;
  static_assert(kMostBytesToParseOne == kCopies + kBytesForValue / 2);
  return kCopies * json.size() + kBytesForValue * most_json_values(json);
}

}  // namespace usher
