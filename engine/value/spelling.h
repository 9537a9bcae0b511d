#pragma once
#include <cstddef>
#include <span>
#include <string_view>

namespace usher {

// Insertions, deletions, replacements and swaps of neighbours; case is free.
std::size_t edit_distance(std::string_view first, std::string_view second);

// The candidate that `word` may be a misspelling of; empty when none is near.
std::string_view nearest_word(std::string_view word, std::span<const std::string_view> candidates);

}  // namespace usher
