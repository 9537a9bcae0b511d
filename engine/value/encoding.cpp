#include "engine/value/encoding.h"

#include <fmt/core.h>

#include "engine/value/text.h"

namespace usher {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

Result<std::string> from_utf16(std::string_view bytes, bool big_endian, const std::string& file) {
  const auto unit = [&](std::size_t at) -> char32_t {
    const auto first = static_cast<unsigned char>(bytes[at]);
    const auto second = static_cast<unsigned char>(bytes[at + 1]);
    return big_endian ? first << 8 | second : second << 8 | first;
  };
  std::string out;
  for (std::size_t at = 0; at < bytes.size(); at += 2) {
    char32_t code = at + 1 < bytes.size() ? unit(at) : 0;
    if ((code & 0xFC00) == 0xD800 && at + 3 < bytes.size() && (unit(at + 2) & 0xFC00) == 0xDC00) {
      at += 2;
      code = 0x10000 + ((code & 0x3FF) << 10) + (unit(at) & 0x3FF);
    } else if (code == 0 || (code & 0xF800) == 0xD800) {
      return fail(locate_offset(out, out.size(), file), "not valid UTF-16; save the file as UTF-8");
    }
    append_utf8(out, code);
  }
  return out;
}

// Joining files leaves a mark at the start of each part.
std::string without_marks(std::string_view text) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  return contains(text, kByteOrderMark) ? replace_all(text, "\n\xEF\xBB\xBF", "\n")
                                        : std::string(text);
}

}  // namespace

Location locate_offset(std::string_view text, std::size_t offset, const std::string& file) {
  return Snippet{std::string(text.substr(0, offset)), {file, 1, 1}}.at(offset);
}

Result<std::string> decode_text(std::string_view bytes, const std::string& file) {
  if (bytes.size() >= 2) {
    const bool big_endian = bytes.starts_with("\xFE\xFF") || bytes[0] == '\0';
    if (big_endian || bytes.starts_with("\xFF\xFE") || bytes[1] == '\0') {
      return from_utf16(bytes, big_endian, file).map(without_marks);
    }
  }
  if (is_utf8(bytes)) return without_marks(bytes);
  std::size_t at = 0;
  while (const std::size_t length = utf8_sequence_length(bytes.substr(at))) at += length;
  return fail(locate_offset(bytes, at, file),
              fmt::format("byte 0x{:02X} is not UTF-8; save the file as UTF-8",
                          static_cast<unsigned char>(bytes[at])));
}

}  // namespace usher
