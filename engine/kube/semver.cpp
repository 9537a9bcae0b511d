#include "engine/kube/semver.h"

#include <charconv>

#include "engine/kube/scan.h"
#include "engine/value/text.h"

namespace usher::kube {
namespace {

bool has_leading_zero(std::string_view digits) { return digits.size() > 1 && digits[0] == '0'; }

bool take_number(std::string_view& text, std::uint64_t& number) {
  const std::string_view digits = take_while(text, is_digit);
  return !has_leading_zero(digits) &&
         std::from_chars(digits.begin(), digits.end(), number).ec == std::errc();
}

bool are_identifiers(std::string_view text, bool strict_numbers) {
  for (std::string_view part : split(text, '.')) {
    if (part.empty() || (strict_numbers && is_number(part) && has_leading_zero(part))) return false;
    take_while(part, [](char c) { return is_alnum(c) || c == '-'; });
    if (!part.empty()) return false;
  }
  return true;
}

std::strong_ordering compare_identifiers(std::string_view a, std::string_view b) {
  if (is_number(a) != is_number(b)) return is_number(b) <=> is_number(a);
  if (is_number(a) && a.size() != b.size()) return a.size() <=> b.size();
  return a <=> b;
}

}  // namespace

std::optional<SemVer> SemVer::parse(std::string_view text) {
  SemVer version;
  if (!take_number(text, version.major) || !take(text, '.') || !take_number(text, version.minor) ||
      !take(text, '.') || !take_number(text, version.patch))
    return std::nullopt;
  if (take(text, '-')) {
    version.prerelease = take_while(text, [](char c) { return c != '+'; });
    if (!are_identifiers(version.prerelease, true)) return std::nullopt;
  }
  if (!text.empty() && !(take(text, '+') && are_identifiers(text, false))) return std::nullopt;
  return version;
}

std::strong_ordering SemVer::operator<=>(const SemVer& other) const {
  if (major != other.major) return major <=> other.major;
  if (minor != other.minor) return minor <=> other.minor;
  if (patch != other.patch) return patch <=> other.patch;
  if (prerelease.empty() || other.prerelease.empty())
    return prerelease.empty() <=> other.prerelease.empty();
  const auto ours = split(prerelease, '.');
  const auto theirs = split(other.prerelease, '.');
  return std::lexicographical_compare_three_way(ours.begin(), ours.end(), theirs.begin(),
                                                theirs.end(), compare_identifiers);
}

}  // namespace usher::kube
