#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <optional>

#include "engine/value/text.h"
#include "engine/value/yaml.h"

namespace usher {
namespace {

// YAML spells a keyword in lower case, in capitals, or with one capital.
bool is_keyword(std::string_view text, std::initializer_list<std::string_view> words) {
  const auto is_spelt = [text](std::string_view word) {
    return std::ranges::equal(text, word, [](char c, char small) { return (c | 0x20) == small; });
  };
  if (std::ranges::none_of(words, is_spelt)) return false;
  const auto is_small = [](char c) { return c >= 'a' && c <= 'z'; };
  return std::ranges::all_of(text.substr(1), is_small) || std::ranges::none_of(text, is_small);
}

std::optional<Value> integer(std::string_view digits) {
  const bool negative = digits.starts_with('-');
  if (negative || digits.starts_with('+')) digits.remove_prefix(1);
  int base = 10;
  if (digits.size() > 1 && digits[0] == '0') {
    const std::size_t prefix = std::string_view("xXoObB").find(digits[1]);
    base = prefix == std::string_view::npos ? 8 : std::array{16, 8, 2}[prefix / 2];
    digits.remove_prefix(prefix == std::string_view::npos ? 1 : 2);
  }
  std::uint64_t size = 0;
  const auto parsed = std::from_chars(digits.begin(), digits.end(), size, base);
  if (parsed.ec != std::errc() || parsed.ptr != digits.end()) return std::nullopt;
  if (size > std::numeric_limits<std::int64_t>::max()) {
    return whole_or_real(static_cast<double>(size) * (negative ? -1 : 1));
  }
  return Value::integer(static_cast<std::int64_t>(size) * (negative ? -1 : 1));
}

std::optional<Value> number(std::string_view text) {
  const std::string_view unsigned_text = text.substr(text[0] == '-' || text[0] == '+' ? 1 : 0);
  if (unsigned_text == ".inf" || unsigned_text == ".Inf" || unsigned_text == ".INF") {
    return Value::real(std::numeric_limits<double>::infinity());
  }
  if (text == ".nan" || text == ".NaN" || text == ".NAN") return Value::real(std::nan(""));
  const std::string digits = replace_all(text, "_", "");
  if (const auto whole = integer(digits)) return whole;
  if (const auto real = parse_double(digits)) return whole_or_real(*real);
  return std::nullopt;
}

}  // namespace

Value yaml_scalar(std::string_view text) {
  if (text.empty() || text == "~") return {};
  const char first = text[0];
  if ((first >= '0' && first <= '9') || first == '+' || first == '-' || first == '.') {
    return number(text).value_or(Value::string(text));
  }
  if (text.size() <= 5) {
    if (is_keyword(text, {"null"})) return {};
    if (is_keyword(text, {"true", "yes", "y", "on"})) return Value::boolean(true);
    if (is_keyword(text, {"false", "no", "n", "off"})) return Value::boolean(false);
  }
  return Value::string(text);
}

}  // namespace usher
