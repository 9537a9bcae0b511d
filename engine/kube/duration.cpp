#include "engine/kube/duration.h"

#include <cstdint>

#include <fmt/core.h>

#include "engine/kube/scan.h"

namespace usher::kube {
namespace {

constexpr std::uint64_t kSecond = 1'000'000'000;
constexpr std::uint64_t kLimit = std::uint64_t{1} << 63;

// In nanoseconds; 0 when there is no such unit.
std::uint64_t unit_size(std::string_view unit) {
  if (unit == "s") return kSecond;
  if (unit == "m") return 60 * kSecond;
  if (unit == "h") return 3600 * kSecond;
  if (unit == "ms") return 1'000'000;
  if (unit == "us" || unit == "µs" || unit == "μs") return 1000;
  return unit == "ns" ? 1 : 0;
}

// count / 10^places, with no trailing zero in the fraction.
std::string decimal(std::uint64_t count, std::size_t places) {
  std::string text = fmt::format("{:0{}}", count, places + 1);
  text.insert(text.size() - places, ".");
  text.erase(text.find_last_not_of('0') + 1);
  if (text.back() == '.') text.pop_back();
  return text;
}

}  // namespace

std::optional<std::chrono::nanoseconds> parse_duration(std::string_view text) {
  const bool negative = take_sign(text);
  if (text == "0") return std::chrono::nanoseconds(0);
  if (text.empty()) return std::nullopt;
  __int128 total = 0;
  while (!text.empty()) {
    const std::string_view whole = take_while(text, is_digit);
    const std::string_view fraction = take(text, '.') ? take_while(text, is_digit) : "";
    if (whole.empty() && fraction.empty()) return std::nullopt;
    const std::uint64_t unit =
        unit_size(take_while(text, [](char c) { return c != '.' && !is_digit(c); }));
    if (unit == 0) return std::nullopt;

    __int128 count = 0;
    for (const char digit : whole) {
      count = count * 10 + (digit - '0');
      if (count > kLimit) return std::nullopt;
    }
    __int128 part = 0;
    __int128 scale = 1;
    for (const char digit : fraction.substr(0, 20)) {
      part = part * 10 + (digit - '0');
      scale *= 10;
    }
    total += count * unit + (part == 0 ? 0 : part * unit / scale);
    if (total > kLimit - (negative ? 0 : 1)) return std::nullopt;
  }
  return std::chrono::nanoseconds(static_cast<std::int64_t>(negative ? -total : total));
}

std::string format_duration(std::chrono::nanoseconds duration) {
  if (duration.count() == 0) return "0s";
  const bool negative = duration.count() < 0;
  const auto bits = static_cast<std::uint64_t>(duration.count());
  const std::uint64_t nanos = negative ? 0 - bits : bits;
  std::string text = negative ? "-" : "";
  if (nanos < 1000) return text + std::to_string(nanos) + "ns";
  if (nanos < 1'000'000) return text + decimal(nanos, 3) + "µs";
  if (nanos < kSecond) return text + decimal(nanos, 6) + "ms";
  const std::uint64_t minutes = nanos / (60 * kSecond);
  if (minutes >= 60) text += std::to_string(minutes / 60) + "h";
  if (minutes > 0) text += std::to_string(minutes % 60) + "m";
  return text + decimal(nanos % (60 * kSecond), 9) + "s";
}

}  // namespace usher::kube
