#pragma once
#include <string_view>

namespace usher::kube {

// `*` stands for any text and `?` for one character; there is no escape. Allocates nothing, and
// takes at most the product of the two lengths in time.
bool wildcard_match(std::string_view pattern, std::string_view text);

inline bool has_wildcard(std::string_view text) {
  return text.find_first_of("*?") != std::string_view::npos;
}

}  // namespace usher::kube
