#include <algorithm>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "engine/value/json.h"
#include "engine/value/text.h"
#include "engine/value/yaml.h"

namespace usher {
namespace {

// A longer key needs the explicit "? key" form.
constexpr std::size_t kLongestSimpleKey = 1000;

bool is_printable(char c) { return c >= ' ' && c < 0x7F; }

// Text that starts with a digit stays quoted, as other readers take some of it for dates and times.
bool reads_back_unquoted(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, is_printable) &&
         !contains("-?:,[]{}#&*!|>'\"%@`=<. ", text.substr(0, 1)) && !text.ends_with(' ') &&
         !text.ends_with(':') && !contains(text, ": ") && !contains(text, " #") &&
         yaml_scalar(text).is_string() &&
         !(text[0] >= '0' && text[0] <= '9' && text.find_first_of(":-_") != std::string_view::npos);
}

bool fits_literal_block(std::string_view text) {
  return contains(text, "\n") && text[0] != ' ' && text[0] != '\n' && !text.ends_with("\n\n") &&
         std::ranges::all_of(text, [](char c) { return c == '\n' || is_printable(c); }) &&
         !contains(text, " \n") && !text.ends_with(' ');
}

// JSON's quoting, and escapes for the characters that YAML reads as line ends or refuses.
std::string quoted(std::string_view text) {
  std::string out = to_json(Value::string(text));
  if (std::ranges::all_of(out, is_printable)) return out;
  for (int code = 0x80; code <= 0x9F; ++code) {
    out = replace_all(out, std::string{'\xC2', static_cast<char>(code)},
                      fmt::format("\\x{:x}", code));
  }
  for (const auto& [from, to] : {std::pair{"\x7F", "\\x7f"},
                                 {"\u2028", "\\L"},
                                 {"\u2029", "\\P"},
                                 {"\uFEFF", "\\ufeff"},
                                 {"\uFFFE", "\\ufffe"},
                                 {"\uFFFF", "\\uffff"}}) {
    out = replace_all(out, from, to);
  }
  return out;
}

std::string scalar(std::string_view text) {
  return reads_back_unquoted(text) ? std::string(text) : quoted(text);
}

bool is_block(Value value) { return !value.is_scalar() && value.size() > 0; }

class Writer {
 public:
  explicit Writer(bool sort_keys) : sort_keys_(sort_keys) {}

  // Writes from the current column; later lines get `indent` spaces. Ends the line.
  void write(Value value, std::size_t indent) {
    if (!is_block(value)) return write_leaf(value, indent);
    bool first = true;
    const auto start_entry = [&] { out.append(std::exchange(first, false) ? 0 : indent, ' '); };
    for (const Value item : value.items()) {
      start_entry();
      out += "- ";
      write(item, indent + 2);
    }
    std::vector<Member> members(value.members().begin(), value.members().end());
    if (sort_keys_) std::ranges::sort(members, {}, &Member::key);
    for (const Member& member : members) {
      start_entry();
      write_member(member, indent);
    }
  }

  std::string out;

 private:
  void write_member(const Member& member, std::size_t indent) {
    const std::string key = scalar(member.key);
    out += key.size() > kLongestSimpleKey ? "? " + key + "\n" + std::string(indent, ' ') : key;
    out += ':';
    if (!is_block(member.value)) {
      out += ' ';
      return write_leaf(member.value, indent + 2);
    }
    const std::size_t inner = member.value.is_array() ? indent : indent + 2;
    out.append(1, '\n').append(inner, ' ');
    write(member.value, inner);
  }

  void write_leaf(Value value, std::size_t indent) {
    std::string_view text = value.as_string();
    if (indent == 0 || !fits_literal_block(text)) {
      out.append(value.is_string() ? scalar(text) : to_json(value)).append(1, '\n');
      return;
    }
    out += text.ends_with('\n') ? "|\n" : "|-\n";
    if (text.ends_with('\n')) text.remove_suffix(1);
    for (const std::string_view line : split(text, '\n')) {
      out.append(line.empty() ? 0 : indent, ' ').append(line).append(1, '\n');
    }
  }

  bool sort_keys_;
};

}  // namespace

std::string to_yaml(Value value, bool sort_keys) {
  Writer writer(sort_keys);
  writer.write(value, 0);
  return std::move(writer.out);
}

}  // namespace usher
