#include "engine/value/diagnostic.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include <fmt/core.h>

#include "engine/value/text.h"

namespace usher {
namespace {

// Insertions, deletions, replacements and swaps of neighbours; case is free.
std::size_t edit_distance(std::string_view first, std::string_view second) {
  const std::string a = to_lower(first);
  const std::string b = to_lower(second);
  std::vector<std::size_t> before(b.size() + 1), previous(b.size() + 1), row(b.size() + 1);
  std::iota(previous.begin(), previous.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min(
          {previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], before[j - 2] + 1);
      }
    }
    before.swap(previous);
    previous.swap(row);
  }
  return previous.back();
}

}  // namespace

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
  constexpr std::size_t kLongestWord = 100;
  if (word.size() > kLongestWord) return {};
  std::string_view nearest;
  std::size_t least = std::max<std::size_t>(word.size() / 3, 1) + 1;
  for (const std::string_view candidate : candidates) {
    if (const std::size_t distance = edit_distance(word, candidate); distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest.empty() ? std::string() : fmt::format("; did you mean \"{}\"?", nearest);
}

tl::unexpected<Diagnostic> fail(Location where, std::string message, Cause cause) {
  return tl::make_unexpected(Diagnostic{std::move(where), std::move(message), cause});
}

tl::unexpected<Diagnostic> fail(std::string message, Cause cause) {
  return fail(Location{}, std::move(message), cause);
}

}  // namespace usher
