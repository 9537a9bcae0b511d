#include "engine/kube/quantity.h"

#include <cstdint>
#include <limits>

#include <fmt/core.h>

#include "engine/kube/scan.h"
#include "engine/value/text.h"

namespace usher::kube {
namespace {

constexpr std::int64_t kBillion = 1'000'000'000;
// From 10^-9 to 10^18, in steps of a thousand.
constexpr std::string_view kDecimalSuffixes = "num kMGTPE";
constexpr std::string_view kBinarySuffixes = "KMGTPE";

struct Scale {
  Quantity::Format format = Quantity::Format::kDecimal;
  std::int64_t tens = 0;
  int twos = 0;
};

std::optional<Scale> parse_suffix(std::string_view suffix) {
  if (suffix.empty()) return Scale{};
  if (suffix.size() == 1) {
    const std::size_t at = kDecimalSuffixes.find(suffix[0]);
    if (at == std::string_view::npos || suffix[0] == ' ') return std::nullopt;
    return Scale{.tens = static_cast<std::int64_t>(at) * 3 - 9};
  }
  if (suffix.substr(1) == "i") {
    const std::size_t at = kBinarySuffixes.find(suffix[0]);
    if (at == std::string_view::npos) return std::nullopt;
    return Scale{.format = Quantity::Format::kBinary, .twos = static_cast<int>(at + 1) * 10};
  }
  if (suffix[0] != 'e' && suffix[0] != 'E') return std::nullopt;
  const auto exponent = parse_int(suffix.substr(1));
  if (!exponent) return std::nullopt;
  return Scale{Quantity::Format::kExponent, std::clamp(*exponent, -kBillion, kBillion)};
}

// whole.fraction times the scale, in billionths, rounded up.
__int128 to_nanos(std::string_view whole, std::string_view fraction, Scale scale) {
  const auto count = static_cast<std::int64_t>(whole.size() + fraction.size());
  const auto digit = [&](std::int64_t place) {
    const auto at = static_cast<std::size_t>(place);
    return (at < whole.size() ? whole[at] : fraction[at - whole.size()]) - '0';
  };
  const std::int64_t point = static_cast<std::int64_t>(whole.size()) + scale.tens + 9;
  const __int128 factor = __int128{1} << scale.twos;

  __int128 nanos = 0;
  for (std::int64_t place = 0; place < point && (place < count || nanos != 0); ++place) {
    nanos = nanos * 10 + (place < count ? digit(place) * factor : 0);
    if (nanos >= Quantity::kMostNanos) return Quantity::kMostNanos;
  }
  // Long multiplication of the digits past the point, from the right.
  __int128 carry = 0;
  bool inexact = false;
  for (std::int64_t place = count - 1; place >= std::max<std::int64_t>(point, 0); --place) {
    carry += digit(place) * factor;
    inexact = inexact || carry % 10 != 0;
    carry /= 10;
  }
  return nanos + carry + (inexact ? 1 : 0);
}

}  // namespace

std::optional<Quantity> Quantity::parse(std::string_view text) {
  if (text.empty()) return std::nullopt;
  const bool negative = take_sign(text);
  const std::string_view whole = take_while(text, is_digit);
  const std::string_view fraction = take(text, '.') ? take_while(text, is_digit) : "";
  const auto scale = parse_suffix(text);
  // Kubernetes reads a bare suffix, up to Ti, as zero.
  if (!scale || (whole.empty() && fraction.empty() && scale->twos > 40)) return std::nullopt;

  Quantity quantity{to_nanos(whole, fraction, *scale), scale->format};
  if (quantity.format == Format::kBinary) {
    constexpr __int128 kMostBinary = __int128{std::numeric_limits<std::int64_t>::max()} * kBillion;
    quantity.nanos = std::min(quantity.nanos, kMostBinary);
    if (quantity.nanos > 0 && quantity.nanos < kBillion) quantity.format = Format::kDecimal;
  }
  if (negative) quantity.nanos = -quantity.nanos;
  return quantity;
}

std::string Quantity::to_string() const {
  if (nanos == 0) return "0";
  std::size_t step = 0;
  if (format == Format::kBinary && nanos % kBillion == 0 && nanos / kBillion / 1024 != 0) {
    __int128 count = nanos / kBillion;
    for (; count % 1024 == 0 && step < kBinarySuffixes.size(); ++step) count /= 1024;
    return step == 0 ? fmt::format("{}", count)
                     : fmt::format("{}{}i", count, kBinarySuffixes[step - 1]);
  }
  __int128 count = nanos;
  const bool named = format != Format::kExponent;
  for (; count % 1000 == 0 && !(named && step + 1 == kDecimalSuffixes.size()); ++step)
    count /= 1000;
  const int exponent = static_cast<int>(step) * 3 - 9;
  if (exponent == 0) return fmt::format("{}", count);
  return named ? fmt::format("{}{}", count, kDecimalSuffixes[step])
               : fmt::format("{}e{}", count, exponent);
}

}  // namespace usher::kube
