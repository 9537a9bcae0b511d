#pragma once
#include <string>
#include <string_view>

#include "engine/value/arena.h"
#include "engine/value/diagnostic.h"
#include "engine/value/value.h"

namespace usher {

// Parses one JSON value into `arena`, keeping no reference to `text`. Of a repeated key the last
// value wins. As in Go, and so in an API server, half a surrogate pair and a byte that is not UTF-8
// each read as U+FFFD. An error names a byte, and quotes nothing. Read files with parse_yaml, which
// takes JSON too.
[[nodiscard]] Result<Value> parse_json(std::string_view text, Arena& arena);

// The string, number or one character that `text`, which is not empty, starts with.
std::string_view first_json_token(std::string_view text);

struct JsonStyle {
  int indent = 0;  // 0 writes one line with no spaces
  bool sort_keys = false;
  bool escape_html = false;  // <, >, &, U+2028 and U+2029 as \u escapes
};
// The text that Go's encoding/json gives, and so what policies and their tests expect to see.
inline constexpr JsonStyle kGoJson{.sort_keys = true, .escape_html = true};

// Always valid JSON: bytes that are not UTF-8 become U+FFFD.
std::string to_json(Value value, JsonStyle style = {});
void append_json(std::string& out, Value value, JsonStyle style = {});

// The shortest text that reads back as `number`, with an exponent only below 1e-6 and from 1e21.
std::string format_double(double number);

}  // namespace usher
