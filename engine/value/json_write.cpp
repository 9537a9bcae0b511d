#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <vector>

#include <fmt/core.h>

#include "engine/value/json.h"
#include "engine/value/text.h"

namespace usher {
namespace {

class Writer {
 public:
  Writer(std::string& out, JsonStyle style) : out_(out), style_(style) {}

  void write(Value value) {
    switch (value.type()) {
      case Value::Type::kNull:
        out_ += "null";
        break;
      case Value::Type::kBool:
        out_ += value.as_bool() ? "true" : "false";
        break;
      case Value::Type::kInt:
        out_ += std::to_string(value.as_int());
        break;
      case Value::Type::kDouble:
        out_ += std::isfinite(value.as_double()) ? format_double(value.as_double()) : "null";
        break;
      case Value::Type::kString:
        write_string(value.as_string());
        break;
      case Value::Type::kArray:
        write_list('[', value.items(), ']');
        break;
      case Value::Type::kObject:
        write_object(value);
        break;
    }
  }

 private:
  void write(const Member& member) {
    write_string(member.key);
    out_ += style_.indent > 0 ? ": " : ":";
    write(member.value);
  }

  void write_object(Value object) {
    if (!style_.sort_keys) return write_list('{', object.members(), '}');
    std::vector<Member> sorted(object.members().begin(), object.members().end());
    std::ranges::sort(sorted, {}, &Member::key);
    write_list('{', std::span<const Member>(sorted), '}');
  }

  template <class T>
  void write_list(char open, std::span<const T> entries, char close) {
    out_ += open;
    ++depth_;
    for (const T& entry : entries) {
      if (&entry != entries.data()) out_ += ',';
      new_line();
      write(entry);
    }
    --depth_;
    if (!entries.empty()) new_line();
    out_ += close;
  }

  void new_line() {
    if (style_.indent > 0) out_.append(1, '\n').append(depth_ * style_.indent, ' ');
  }

  bool is_plain(char c) const {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < 0x20 || byte >= 0x80 || c == '"' || c == '\\') return false;
    return !style_.escape_html || (c != '<' && c != '>' && c != '&');
  }

  void write_string(std::string_view text) {
    out_ += '"';
    while (!text.empty()) {
      std::size_t plain = 0;
      while (plain < text.size() && is_plain(text[plain])) ++plain;
      out_ += text.substr(0, plain);
      text.remove_prefix(plain);
      if (!text.empty()) text.remove_prefix(write_special(text));
    }
    out_ += '"';
  }

  // Writes the first character of `text`, and returns its length.
  std::size_t write_special(std::string_view text) {
    constexpr std::string_view kEscaped = "\"\\\n\r\t\b\f";
    constexpr std::string_view kLetters = "\"\\nrtbf";
    const std::size_t length = utf8_sequence_length(text);
    const std::string_view character = text.substr(0, length);
    if (length == 0) {
      out_ += "\\ufffd";
      return 1;
    }
    if (const std::size_t at = kEscaped.find(text[0]); at != std::string_view::npos) {
      out_.append(1, '\\').append(1, kLetters[at]);
    } else if (length == 1) {
      out_ += fmt::format("\\u{:04x}", static_cast<int>(text[0]));
    } else if (style_.escape_html && (character == "\u2028" || character == "\u2029")) {
      out_ += character == "\u2028" ? "\\u2028" : "\\u2029";
    } else {
      out_ += character;
    }
    return length;
  }

  std::string& out_;
  JsonStyle style_;
  std::size_t depth_ = 0;
};

}  // namespace

void append_json(std::string& out, Value value, JsonStyle style) {
  Writer(out, style).write(value);
}

std::string to_json(Value value, JsonStyle style) {
  std::string out;
  append_json(out, value, style);
  return out;
}

std::string format_double(double number) {
  const double size = std::fabs(number);
  const bool exponent = size != 0 && (size < 1e-6 || size >= 1e21);
  std::array<char, 64> buffer{};
  const auto written =
      std::to_chars(buffer.begin(), buffer.end(), number,
                    exponent ? std::chars_format::scientific : std::chars_format::fixed);
  return replace_all({buffer.begin(), written.ptr}, "e-0", "e-");
}

}  // namespace usher
