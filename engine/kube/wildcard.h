#pragma once
#include <span>
#include <string>
#include <string_view>

#include "engine/value/arena.h"

namespace usher::kube {

// `*` stands for any text and `?` for one character; there is no escape. Allocates nothing. Time is
// linear unless a `?` follows a `*`, so `meter` is charged as the work goes.
bool wildcard_match(std::string_view pattern, std::string_view text, Arena* meter = nullptr);

bool any_wildcard_matches(std::span<const std::string> patterns, std::string_view text,
                          Arena* meter = nullptr);

inline bool has_wildcard(std::string_view text) {
  return text.find_first_of("*?") != std::string_view::npos;
}

}  // namespace usher::kube
