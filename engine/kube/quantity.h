#pragma once
#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace usher::kube {

// A Kubernetes resource quantity, such as "100m", "1.5Gi" or "12e6", held exactly.
struct Quantity {
  enum class Format { kDecimal, kBinary, kExponent };

  static constexpr __int128 kMostNanos = __int128{1} << 122;  // about 5e27 units

  // In billionths. As in Kubernetes, anything finer rounds away from zero, and the huge saturate.
  __int128 nanos = 0;
  Format format = Format::kDecimal;

  static std::optional<Quantity> parse(std::string_view text);
  // The canonical spelling, as the API server writes it.
  std::string to_string() const;

  std::strong_ordering operator<=>(const Quantity& other) const { return nanos <=> other.nanos; }
  bool operator==(const Quantity& other) const { return nanos == other.nanos; }
};

}  // namespace usher::kube
