#include "engine/kube/wildcard.h"

#include <algorithm>

#include "engine/value/find_text.h"
#include "engine/value/text.h"

namespace usher::kube {
namespace {

std::size_t after_character(std::string_view text, std::size_t at) {
  ++at;
  while (at < text.size() && is_utf8_continuation(text[at])) ++at;
  return at;
}

}  // namespace

bool wildcard_match(std::string_view pattern, std::string_view text, Arena* meter) {
  constexpr std::size_t kNoStar = std::string_view::npos;
  // Bytes that are compared one by one cost more than bytes that are searched.
  const auto charge = [meter](std::size_t compared, std::size_t searched = 0) {
    if (meter != nullptr) meter->charge(1 + compared / 8 + searched / 64);
  };
  charge(std::min(pattern.size(), text.size()), pattern.size());
  std::size_t p = 0;
  std::size_t t = 0;
  // Only the latest star ever needs to take more text.
  std::size_t after_star = kNoStar;
  std::size_t star_end = 0;
  while (t < text.size()) {
    if (p < pattern.size() && pattern[p] == '*') {
      after_star = ++p;
      star_end = t;
      const std::string_view run = pattern.substr(p, pattern.find('*', p) - p);
      if (contains(run, "?")) continue;
      // Plain text is searched for, in linear time. A star follows it, so its first place will do.
      p += run.size();
      if (p == pattern.size()) return text.substr(t).ends_with(run);
      t = find_text(text, run, t);
      charge(0, std::min(t, text.size()) - star_end);
      if (t == std::string_view::npos) return false;
      t += run.size();
    } else if (p < pattern.size() && pattern[p] == '?') {
      ++p;
      t = after_character(text, t);
    } else if (p < pattern.size() && pattern[p] == text[t]) {
      ++p;
      ++t;
    } else if (after_star != kNoStar) {
      charge(p - after_star);
      p = after_star;
      t = star_end = after_character(text, star_end);
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', p) == std::string_view::npos;
}

bool any_wildcard_matches(std::span<const std::string> patterns, std::string_view text,
                          Arena* meter) {
  return std::ranges::any_of(
      patterns, [&](const std::string& pattern) { return wildcard_match(pattern, text, meter); });
}

}  // namespace usher::kube
