#include "engine/jmespath/letter_case.h"

#include "engine/value/text.h"

namespace usher::jmespath {
namespace {

// Capitals whose small letters stand `shift` further on. With a shift of 1 the two alternate.
struct Run {
  int first;
  int last;
  int shift;

  bool has_capital(int code) const {
    return code >= first && code <= last && (shift != 1 || (code - first) % 2 == 0);
  }
};
// A letter and its pair take the same number of bytes. For Σ the first run decides.
constexpr Run kRuns[] = {
    {'A', 'Z', 32},      {0xC0, 0xD6, 32},    {0xD8, 0xDE, 32},   {0x100, 0x12E, 1},
    {0x132, 0x136, 1},   {0x139, 0x147, 1},   {0x14A, 0x176, 1},  {0x178, 0x178, -121},
    {0x179, 0x17D, 1},   {0x1A0, 0x1A4, 1},   {0x1AF, 0x1AF, 1},  {0x1CD, 0x1DB, 1},
    {0x1DE, 0x1EE, 1},   {0x1F8, 0x21E, 1},   {0x386, 0x386, 38}, {0x388, 0x38A, 37},
    {0x38C, 0x38C, 64},  {0x38E, 0x38F, 63},  {0x391, 0x3A1, 32}, {0x3A3, 0x3AB, 32},
    {0x3A3, 0x3A3, 31},  {0x400, 0x40F, 80},  {0x410, 0x42F, 32}, {0x460, 0x480, 1},
    {0x48A, 0x4BE, 1},   {0x4C1, 0x4CD, 1},   {0x4D0, 0x52E, 1},  {0x531, 0x556, 48},
    {0x1E00, 0x1E94, 1}, {0x1EA0, 0x1EFE, 1},
};

int other_case(int code, bool upper) {
  for (const Run& run : kRuns) {
    if (run.has_capital(upper ? code - run.shift : code))
      return upper ? code - run.shift : code + run.shift;
    if (code < 0x80) break;
  }
  return code;
}

std::string change_case(std::string_view text, bool upper) {
  std::string out(text);
  for (std::size_t at = 0; at < out.size();) {
    const std::size_t length = utf8_sequence_length(text.substr(at));
    if (length == 0) {
      ++at;
      continue;
    }
    const int lead_bits = length == 1 ? 0x7F : 0x7F >> length;
    int code = out[at] & lead_bits;
    for (std::size_t i = 1; i < length; ++i) code = code << 6 | (out[at + i] & 0x3F);
    code = other_case(code, upper);
    for (std::size_t i = length - 1; i > 0; --i, code >>= 6)
      out[at + i] = static_cast<char>(0x80 | (code & 0x3F));
    out[at] = static_cast<char>((out[at] & ~lead_bits) | code);
    at += length;
  }
  return out;
}

}  // namespace

std::string to_upper_case(std::string_view text) { return change_case(text, true); }
std::string to_lower_case(std::string_view text) { return change_case(text, false); }

}  // namespace usher::jmespath
