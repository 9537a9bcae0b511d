#pragma once
#include <algorithm>
#include <string_view>

// What hand-written parsers share.
namespace usher::kube {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_lower_alnum(char c) { return is_digit(c) || (c >= 'a' && c <= 'z'); }
inline bool is_alnum(char c) { return is_lower_alnum(c) || (c >= 'A' && c <= 'Z'); }
inline bool is_number(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(), is_digit);
}

// Each of these takes what it names off the front of `text`.
inline bool take(std::string_view& text, char c) {
  if (!text.starts_with(c)) return false;
  text.remove_prefix(1);
  return true;
}

template <class Test>
std::string_view take_while(std::string_view& text, Test test) {
  const std::string_view run(text.begin(), std::find_if_not(text.begin(), text.end(), test));
  text.remove_prefix(run.size());
  return run;
}

// True for a minus.
inline bool take_sign(std::string_view& text) { return !take(text, '+') && take(text, '-'); }

}  // namespace usher::kube
