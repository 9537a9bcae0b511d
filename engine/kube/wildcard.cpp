#include "engine/kube/wildcard.h"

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

bool wildcard_match(std::string_view pattern, std::string_view text) {
  constexpr std::size_t kNoStar = std::string_view::npos;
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
      if (t == std::string_view::npos) return false;
      t += run.size();
    } else if (p < pattern.size() && pattern[p] == '?') {
      ++p;
      t = after_character(text, t);
    } else if (p < pattern.size() && pattern[p] == text[t]) {
      ++p;
      ++t;
    } else if (after_star != kNoStar) {
      p = after_star;
      t = star_end = after_character(text, star_end);
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', p) == std::string_view::npos;
}

}  // namespace usher::kube
