#include "engine/lint/source.h"

#include <algorithm>

#include "engine/value/text.h"
#include "engine/value/yaml.h"

namespace usher::lint {
namespace {

bool is_space(char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; }

}  // namespace

std::size_t width_of(std::string_view text) {
  return text.size() - std::ranges::count_if(text, is_utf8_continuation);
}

Source::Source(std::string_view text) {
  if (text.empty()) return;
  lines_ = split(text, '\n');
  for (std::string_view& line : lines_) {
    if (line.ends_with('\r')) line.remove_suffix(1);
  }
}

std::string_view Source::line(int number) const {
  return number >= 1 && number <= line_count() ? lines_[number - 1] : std::string_view();
}

std::string_view Source::from(const Location& where) const {
  std::string_view rest = line(where.line);
  for (int column = 1; column < where.column && !rest.empty(); ++column) {
    rest.remove_prefix(1);
    while (!rest.empty() && is_utf8_continuation(rest[0])) rest.remove_prefix(1);
  }
  return rest;
}

std::string_view Source::spelling(const Node& scalar) const {
  const std::string_view rest = from(scalar.where());
  const std::string_view word = rest.substr(0, rest.find_first_of(" \t,]}"));
  return !word.empty() && yaml_scalar(word) == scalar.value() ? word : std::string_view();
}

// Walks the text and the file in step. Whatever YAML took out, it left the rest in order.
Location Source::locate(const Snippet& snippet, std::size_t offset) const {
  constexpr int kLongestEscape = 10;
  if (lines_.empty() || snippet.where.line == 0) return snippet.where;
  Location place = snippet.where;
  std::string_view rest = from(place);
  for (std::size_t at = 0; at < snippet.text.size(); ++at) {
    const char wanted = snippet.text[at];
    if (is_space(wanted)) continue;
    for (int passed = 0; rest.empty() || rest[0] != wanted;) {
      if (rest.empty()) {
        if (place.line >= line_count()) return snippet.where;
        rest = line(++place.line);
        place.column = 1;
        continue;
      }
      if (!is_space(rest[0]) && ++passed > kLongestEscape) return snippet.where;
      if (!is_utf8_continuation(rest[0])) ++place.column;
      rest.remove_prefix(1);
    }
    if (at >= offset) return place;
    if (!is_utf8_continuation(wanted)) ++place.column;
    rest.remove_prefix(1);
  }
  return snippet.where;
}

}  // namespace usher::lint
