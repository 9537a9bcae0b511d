#pragma once
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace usher::kube {

// A strict Semantic Version: three numbers and no "v". Build metadata is read and dropped.
struct SemVer {
  std::uint64_t major = 0;
  std::uint64_t minor = 0;
  std::uint64_t patch = 0;
  std::string prerelease;

  static std::optional<SemVer> parse(std::string_view text);
  std::strong_ordering operator<=>(const SemVer& other) const;
  bool operator==(const SemVer&) const = default;
};

}  // namespace usher::kube
