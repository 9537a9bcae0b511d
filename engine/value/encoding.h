#pragma once
#include <string>
#include <string_view>

#include "engine/value/diagnostic.h"

namespace usher {

// A file's bytes as UTF-8 without byte order marks. Takes UTF-8, and UTF-16 in either order, which
// is what Windows PowerShell writes. Anything else is an error at the first byte that does not fit.
[[nodiscard]] Result<std::string> decode_text(std::string_view bytes, const std::string& file);

// The line and column of the byte at `offset`.
Location locate_offset(std::string_view text, std::size_t offset, const std::string& file);

}  // namespace usher
