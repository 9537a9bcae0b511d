#include "engine/value/yaml_lines.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string>
#include <vector>

#include "engine/value/build.h"

namespace usher {
namespace {

class YamlLines {
 public:
  // Values borrow from the arena's copy of the text, which a line feed ends.
  YamlLines(std::string_view text, YamlOptions options, const YamlPartReader& read_part,
            Arena& arena, SourceMap& map)
      : options_(options), read_part_(read_part), arena_(arena), map_(map) {
    char* const copy = arena.allocate<char>(text.size() + 1);
    *std::ranges::copy(text, copy).out = '\n';
    end_ = copy + text.size();
    enter_line(copy);
  }

  std::optional<std::span<const Value>> read_all() {
    ArrayBuilder documents(arena_);
    for (;; next_line()) {
      if (here_.indent >= 0) documents.push(read_block(0));
      if (given_up_) return std::nullopt;
      if (here_.at >= end_) return documents.view();
      if (here_.indent >= 0 || !starts_with("---") || !ends_line(here_.at + 3)) return std::nullopt;
    }
  }

 private:
  using Point = SourceMap::Point;
  // libyaml looks no further than 1,024 characters for the colon after a key.
  static constexpr std::ptrdiff_t kLongestKey = 1000;

  struct Cursor {
    const char* line;  // its start
    const char* at;
    int number;
    std::ptrdiff_t indent;  // of the entry that begins here; -1 between documents
  };

  static const char* after_spaces(const char* at) {
    while (*at == ' ') ++at;
    return at;
  }
  static bool is_blank(char c) { return c == ' ' || c == '\n'; }
  // With at most a comment left.
  static bool ends_line(const char* at) {
    const char* const next = after_spaces(at);
    return *next == '\n' || (*next == '#' && next > at);
  }
  static bool starts_plain(const char* at) {
    if (*at >= 'a' && *at <= 'z') return true;
    return *at == '-' ? !is_blank(at[1]) : std::strchr("?:,[]{}#&*!|>'\"%@`", *at) == nullptr;
  }
  // At the colon after a key, at a comment, or at the end of the line.
  static const char* end_of_plain(const char* at) {
    for (;; ++at) {
      if (*at > ':') continue;
      if (*at == '\n' || (*at == ':' && is_blank(at[1])) || (*at == ' ' && at[1] == '#')) return at;
    }
  }
  static std::string_view trimmed(const char* begin, const char* end) {
    while (end[-1] == ' ') --end;
    return {begin, end};
  }

  bool starts_with(std::string_view word) const {
    return std::string_view(here_.at, end_).starts_with(word);
  }
  bool is_at_dash() const { return *here_.at == '-' && is_blank(here_.at[1]); }
  Point point_of(const char* at) const {
    return {here_.number, static_cast<int>(at - here_.line) + 1};
  }
  const char* line_after(const char* at) const {
    return *at == '\n' ? at + 1
                       : static_cast<const char*>(std::memchr(at, '\n', end_ + 1 - at)) + 1;
  }

  // Goes to the first line from `line` on that has content.
  void enter_line(const char* line) {
    for (; line < end_; line = line_after(here_.at)) {
      here_ = {line, after_spaces(line), here_.number + 1, 0};
      if (*here_.at == '\n' || *here_.at == '#') continue;
      here_.indent = here_.at - line;
      if (here_.indent == 0 && (starts_with("---") || starts_with("..."))) here_.indent = -1;
      return;
    }
    here_ = {end_, end_, here_.number, -1};
  }
  void next_line() { enter_line(line_after(here_.at)); }

  // Ends every loop.
  Value give_up() {
    given_up_ = true;
    enter_line(end_);
    return {};
  }

  Value placed(Value value, Point place) {
    if (map_.entries.size() > Value::kLastOrigin) return give_up();
    map_.entries.push_back({.value = place});
    return value.with_origin(static_cast<std::uint32_t>(map_.entries.size() - 1));
  }

  Value read_block(std::size_t depth) {
    if (depth + 2 >= kMaxDepth) return give_up();
    const std::ptrdiff_t indent = here_.indent;
    const Point place = point_of(here_.at);
    const Value block = is_at_dash() ? read_list(depth) : read_map(depth);
    return here_.indent > indent ? give_up() : placed(block, place);
  }

  Value read_list(std::size_t depth) {
    ArrayBuilder items(arena_);
    for (const std::ptrdiff_t indent = here_.indent; here_.indent == indent && is_at_dash();) {
      const Cursor entry = here_;
      const bool is_bare = ends_line(here_.at + 1);
      here_.at = after_spaces(here_.at + 1);
      here_.indent = here_.at - here_.line;
      if (!is_bare &&
          (is_at_dash() || (starts_plain(here_.at) && *end_of_plain(here_.at) == ':'))) {
        items.push(read_block(depth + 1));
      } else if (const auto item = is_bare ? std::nullopt : read_one_line(indent)) {
        items.push(*item);
      } else {
        items.append(read_entry(entry, Value::Type::kArray, depth).items());
      }
    }
    return items.build();
  }

  Value read_map(std::size_t depth) {
    const std::size_t first = members_.size();
    for (const std::ptrdiff_t indent = here_.indent; here_.indent == indent;) {
      const Cursor entry = here_;
      if (!starts_plain(entry.at) && *entry.at != '"' && *entry.at != '\'') return give_up();
      if (read_member(depth)) continue;
      for (const Member& member : read_entry(entry, Value::Type::kObject, depth).members())
        members_.push_back(member);
    }
    ObjectBuilder members(arena_, members_.size() - first);
    members.append(std::span(members_).subspan(first));
    members_.resize(first);
    const Value map = members.build_unique();
    return options_.refuse_repeated_keys && map.size() != members.size() ? give_up() : map;
  }

  // False for one whose key or value is not simple.
  bool read_member(std::size_t depth) {
    const std::ptrdiff_t indent = here_.indent;
    const Point key_place = point_of(here_.at);
    const char* const colon = end_of_plain(here_.at);
    if (!starts_plain(here_.at) || *colon != ':' || colon - here_.at > kLongestKey) return false;
    const std::string_view key = trimmed(here_.at, colon);
    if (key == "<<" || !yaml_scalar(key).is_string()) return false;
    std::optional<Value> value;
    here_.at = after_spaces(colon + 1);
    if (ends_line(colon + 1)) {
      const Point nothing = point_of(colon + 1);
      next_line();
      const bool has_block = here_.indent > indent || (here_.indent == indent && is_at_dash());
      value = has_block ? read_block(depth + 1) : placed({}, nothing);
    } else if (value = read_one_line(indent); !value) {
      return false;
    }
    map_.entries[value->origin()].key = key_place;
    members_.push_back({key, *value});
    return true;
  }

  // A value that needs no decoding, of an entry with this indent.
  std::optional<Value> read_one_line(std::ptrdiff_t indent) {
    const char* const start = here_.at;
    Point place = point_of(start);
    Value value;
    if (starts_plain(start)) {
      here_.at = end_of_plain(start);
      value = yaml_scalar(trimmed(start, here_.at));
    } else if (*start == '"' || *start == '\'') {
      here_.at = start + 1 + std::strcspn(start + 1, *start == '"' ? "\"\\\n" : "'\n");
      if (*here_.at != *start) return std::nullopt;
      value = Value::string({start + 1, here_.at++});
      ++place.column;
    } else if (starts_with("{}") || starts_with("[]")) {
      value = *start == '{' ? Value::object() : Value::array();
      here_.at += 2;
    } else {
      return std::nullopt;
    }
    if (!ends_line(here_.at) || !std::isfinite(value.as_double())) return std::nullopt;
    next_line();
    return here_.indent > indent ? std::nullopt : std::optional(placed(value, place));
  }

  // One entry of a list or a map, with all that is indented below it, as a block by itself.
  Value read_entry(const Cursor& entry, Value::Type block, std::size_t depth) {
    here_ = entry;
    do {
      next_line();
    } while (here_.indent > entry.indent ||
             (here_.indent == entry.indent && block == Value::Type::kObject && is_at_dash()));
    const Value read = read_part_(std::string(entry.indent, ' ').append(entry.at, here_.line),
                                  entry.number, depth);
    return read.type() == block ? read : give_up();
  }

  const YamlOptions options_;
  const YamlPartReader& read_part_;
  Arena& arena_;
  SourceMap& map_;
  const char* end_ = nullptr;
  Cursor here_{};
  std::vector<Member> members_;  // of the maps that are open
  bool given_up_ = false;
};

}  // namespace

std::optional<std::span<const Value>> read_yaml_lines(std::string_view text, YamlOptions options,
                                                      const YamlPartReader& read_part, Arena& arena,
                                                      SourceMap& map) {
  // Without an early end, so that it is vectorised.
  unsigned char is_odd = 0;
  for (const char c : text) is_odd |= static_cast<unsigned char>((c < ' ' && c != '\n') || c > '~');
  if (is_odd != 0) return std::nullopt;
  return YamlLines(text, options, read_part, arena, map).read_all();
}

}  // namespace usher
