#include "engine/value/diagnostic.h"

#include <algorithm>

#include <fmt/core.h>

#include "engine/value/spelling.h"
#include "engine/value/text.h"

namespace usher {

Location Snippet::at(std::size_t offset) const {
  Location place = where;
  if (place.line == 0) return place;
  for (const char c : std::string_view(text).substr(0, offset)) {
    if (c == '\n') {
      ++place.line;
      place.column = where.column;
    } else if (!is_utf8_continuation(c)) {
      ++place.column;
    }
  }
  return place;
}

std::string to_string(const Location& where) {
  if (where.line == 0) return where.file;
  return fmt::format("{}:{}:{}", where.file, where.line, where.column);
}

std::string to_string(const Diagnostic& diagnostic) {
  const std::string place = to_string(diagnostic.where);
  return place.empty() ? diagnostic.message : place + ": " + diagnostic.message;
}

std::string render(const Diagnostic& diagnostic, std::string_view source) {
  constexpr std::size_t kLongestLine = 240;
  const auto lines = split(source, '\n');
  const int number = diagnostic.where.line;
  if (number < 1 || static_cast<std::size_t>(number) > lines.size()) return to_string(diagnostic);
  std::string_view line = lines[number - 1];
  if (line.ends_with('\r')) line.remove_suffix(1);
  if (line.size() > kLongestLine) return to_string(diagnostic);
  const std::string indent(std::max(diagnostic.where.column, 1) - 1, ' ');
  return fmt::format("{}\n{:5} | {}\n      | {}^", to_string(diagnostic), number, line, indent);
}

std::string did_you_mean(std::string_view word, std::span<const std::string_view> candidates) {
  const std::string_view nearest = nearest_word(word, candidates);
  return nearest.empty() ? std::string() : fmt::format("; did you mean \"{}\"?", nearest);
}

tl::unexpected<Diagnostic> fail(Location where, std::string message, Cause cause) {
  return tl::make_unexpected(Diagnostic{std::move(where), std::move(message), cause});
}

tl::unexpected<Diagnostic> fail(std::string message, Cause cause) {
  return fail(Location{}, std::move(message), cause);
}

}  // namespace usher
