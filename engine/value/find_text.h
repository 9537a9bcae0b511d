#pragma once
#include <cstring>
#include <string_view>

namespace usher {

// As text.find(part, from), but in linear time whatever the two hold.
inline std::size_t find_text(std::string_view text, std::string_view part, std::size_t from = 0) {
  if (part.size() <= 1 || text.size() < from + part.size()) return text.find(part, from);
  const auto* found = static_cast<const char*>(
      memmem(text.data() + from, text.size() - from, part.data(), part.size()));
  return found == nullptr ? std::string_view::npos : static_cast<std::size_t>(found - text.data());
}

}  // namespace usher
