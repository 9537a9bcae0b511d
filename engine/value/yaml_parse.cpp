#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <unordered_set>

#include <fmt/core.h>
#include <yaml.h>

#include "engine/value/build.h"
#include "engine/value/encoding.h"
#include "engine/value/json.h"
#include "engine/value/text.h"
#include "engine/value/yaml.h"
#include "engine/value/yaml_lines.h"
#include "engine/value/yaml_pieces.h"

namespace usher {
namespace {

using Point = SourceMap::Point;

constexpr std::size_t kLeastAliasAllowance = 1'000'000;
constexpr std::size_t kMostTagDirectives = 256;
constexpr std::size_t kStepsForAnEvent = 16;
constexpr std::size_t kBytesForAnAnchor = 128;

std::string_view view(const yaml_char_t* text) {
  return text == nullptr ? std::string_view() : reinterpret_cast<const char*>(text);
}

Point point(const yaml_mark_t& mark) {
  return {static_cast<int>(mark.line) + 1, static_cast<int>(mark.column) + 1};
}

// Builds values from libyaml's events. Kubernetes' own YAML library is a port of libyaml, so the
// two accept the same syntax.
class YamlReader {
 public:
  // Records positions in `map`, if there is one.
  YamlReader(std::string_view text, std::string file, YamlOptions options, Arena& arena,
             SourceMap* map)
      : text_(text),
        file_(std::move(file)),
        options_(options),
        alias_allowance_(std::max(kLeastAliasAllowance, text.size() * 10)),
        arena_(arena),
        map_(map) {
    yaml_parser_initialize(&parser_);
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(text.begin()),
                                 text.size());
  }
  YamlReader(const YamlReader&) = delete;
  YamlReader& operator=(const YamlReader&) = delete;
  ~YamlReader() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  // As a YamlPartReader does. An alias may be of another part, or multiply with theirs.
  Value read_part(int line, std::size_t depth) {
    alias_allowance_ = 0;
    const std::size_t first = map_->entries.size();
    const auto roots = read_all(depth);
    for (SourceMap::Entry& entry : std::span(map_->entries).subspan(first)) {
      entry.value.line += line - 1;
      if (entry.key.line > 0) entry.key.line += line - 1;
    }
    return roots && roots->size() == 1 ? roots->front() : Value();
  }

  Result<std::span<const Value>> read_all(std::size_t depth = 0) {
    ArrayBuilder documents(arena_);
    while (event_.type != YAML_STREAM_END_EVENT) {
      USHER_CHECK(advance());
      if (event_.type != YAML_DOCUMENT_START_EVENT) continue;
      anchors_ = decltype(anchors_)();  // clear() would keep a large table, and walk it each time
      USHER_CHECK(advance());
      USHER_TRY(const Value root, read(depth));
      if (!root.is_null()) documents.push(root);
    }
    return documents.view();
  }

 private:
  struct Anchored {
    Value value;
    std::size_t weight;
    std::size_t height;
  };

  Location at(Point place) const { return {file_, place.line, place.column}; }

  std::string_view line(int number) {
    if (lines_.empty()) {
      arena_.charge_bytes(std::ranges::count(text_, '\n') * 2 * sizeof(std::string_view));
      lines_ = split(text_, '\n');
    }
    return static_cast<std::size_t>(number) <= lines_.size() ? lines_[number - 1] : "";
  }

  Result<void> advance() {
    arena_.charge(kStepsForAnEvent);
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) != 0) return {};
    std::string message = fmt::format(
        "invalid YAML: {}", parser_.problem != nullptr ? parser_.problem : "out of memory");
    if (parser_.error == YAML_READER_ERROR) {
      return fail(locate_offset(text_, parser_.problem_offset, file_), message);
    }
    const Point place = point(parser_.problem_mark);
    if (parser_.context != nullptr) {
      message += fmt::format(" {} from line {}", parser_.context, parser_.context_mark.line + 1);
    }
    const std::string_view text = line(place.line);
    if (contains(text.substr(0, text.find_first_not_of(" \t")), "\t")) {
      message += "; YAML is indented with spaces, not tabs";
    } else if (contains(text, "\u00A0")) {
      message += "; the line holds a no-break space";
    }
    return fail(at(place), message);
  }

  Value placed(Value value, Point place) {
    if (map_ == nullptr || map_->entries.size() > Value::kLastOrigin) return value.with_origin(0);
    map_->entries.push_back({.value = place});
    return value.with_origin(static_cast<std::uint32_t>(map_->entries.size() - 1));
  }

  Result<void> reach(std::size_t depth) {
    deepest_ = std::max(deepest_, depth);
    if (depth < kMaxDepth) return {};
    return fail(at(point(event_.start_mark)), fmt::format("nested more than {} deep", kMaxDepth));
  }

  // Reads the value that the current event opens, and stops on its last event.
  Result<Value> read(std::size_t depth) {
    if (event_.type == YAML_ALIAS_EVENT) return read_alias(depth);
    const bool scalar = event_.type == YAML_SCALAR_EVENT;
    const bool list = event_.type == YAML_SEQUENCE_START_EVENT;
    const std::string anchor(view(scalar ? event_.data.scalar.anchor
                                  : list ? event_.data.sequence_start.anchor
                                         : event_.data.mapping_start.anchor));
    const std::size_t weight_before = weight_++;
    const std::size_t deepest_before = std::exchange(deepest_, 0);
    USHER_CHECK(reach(depth));
    USHER_TRY(const Value value, scalar ? read_scalar()
                                 : list ? read_list(depth)
                                        : read_map(depth));
    if (!anchor.empty()) {
      arena_.charge_bytes(kBytesForAnAnchor + anchor.size());
      anchors_[anchor] = {value, weight_ - weight_before, deepest_ - depth};
    }
    deepest_ = std::max(deepest_, deepest_before);
    return value;
  }

  Result<Value> read_alias(std::size_t depth) {
    const Point place = point(event_.start_mark);
    const std::string name(view(event_.data.alias.anchor));
    const auto found = anchors_.find(name);
    if (found == anchors_.end()) {
      return fail(at(place),
                  fmt::format("no anchor is called \"{}\"; quote text that starts with *", name));
    }
    const Anchored& anchored = found->second;
    if (anchored.weight > alias_allowance_) return fail(at(place), "aliases expand too far");
    alias_allowance_ -= anchored.weight;
    weight_ += anchored.weight;
    arena_.charge(anchored.weight);
    USHER_CHECK(reach(depth + anchored.height));
    return placed(anchored.value, place);
  }

  Point start_of_text() {
    Point place = point(event_.start_mark);
    const yaml_scalar_style_t style = event_.data.scalar.style;
    if (style == YAML_LITERAL_SCALAR_STYLE || style == YAML_FOLDED_SCALAR_STYLE) {
      const std::size_t indent = line(place.line + 1).find_first_not_of(' ');
      return {place.line + 1, indent == std::string_view::npos ? 1 : static_cast<int>(indent) + 1};
    }
    if (style != YAML_PLAIN_SCALAR_STYLE) ++place.column;
    return place;
  }

  Result<Value> read_scalar() {
    const auto& scalar = event_.data.scalar;
    const std::string_view text(reinterpret_cast<const char*>(scalar.value), scalar.length);
    const std::string_view tag = view(scalar.tag);
    const Point place = start_of_text();
    weight_ += text.size() / 64;
    if (tag == "tag:yaml.org,2002:binary") {
      const auto bytes = base64_decode(replace_all(text, " ", ""));
      if (!bytes) return fail(at(place), "a !!binary value is not valid base64");
      return placed(make_string(map_ == nullptr ? valid_utf8(*bytes) : *bytes, arena_), place);
    }
    const bool typed = tag.empty() ? scalar.style == YAML_PLAIN_SCALAR_STYLE
                                   : tag == YAML_INT_TAG || tag == YAML_FLOAT_TAG ||
                                         tag == YAML_BOOL_TAG || tag == YAML_NULL_TAG;
    const Value value = typed ? yaml_scalar(text) : Value::string(text);
    if (!std::isfinite(value.as_double())) {
      return fail(at(place), fmt::format("{} is not a number that JSON can hold", text));
    }
    return placed(value.is_string() ? make_string(text, arena_) : value, place);
  }

  Result<Value> read_list(std::size_t depth) {
    const Point place = point(event_.start_mark);
    ArrayBuilder items(arena_);
    for (;;) {
      USHER_CHECK(advance());
      if (event_.type == YAML_SEQUENCE_END_EVENT) return placed(items.build(), place);
      USHER_TRY(const Value item, read(depth + 1));
      items.push(item);
    }
  }

  Result<std::string_view> read_key(std::size_t depth) {
    const Point place = point(event_.start_mark);
    const bool plain =
        event_.type == YAML_SCALAR_EVENT && event_.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    USHER_TRY(const Value key, read(depth + 1));
    if (!key.is_scalar()) {
      return fail(at(place), "a key must be text; quote a value that starts with {{");
    }
    // Text pasted from a web page is indented with these, and would parse as other keys.
    if (plain && key.as_string().starts_with("\u00A0")) {
      return fail(at(place), "the line is indented with no-break spaces; use plain spaces");
    }
    return key.is_string() ? key.as_string() : arena_.copy(to_json(key));
  }

  Result<void> merge_into(ObjectBuilder& members, Value source, Point place) {
    if (source.is_object()) {
      members.append(source.members());
      return {};
    }
    if (!source.is_array()) return fail(at(place), "<< takes a map, or a list of maps");
    for (std::size_t i = source.size(); i-- > 0;) {
      USHER_CHECK(merge_into(members, source.items()[i], place));
    }
    return {};
  }

  Result<Value> read_map(std::size_t depth) {
    const Point place = point(event_.start_mark);
    ObjectBuilder members(arena_);
    std::unordered_set<std::string_view> written;
    for (;;) {
      USHER_CHECK(advance());
      if (event_.type == YAML_MAPPING_END_EVENT) return placed(members.build_unique(), place);
      const Point key_place = point(event_.start_mark);
      const bool plain = event_.type == YAML_SCALAR_EVENT && event_.data.scalar.plain_implicit != 0;
      USHER_TRY(const std::string_view key, read_key(depth));
      USHER_CHECK(advance());
      USHER_TRY(const Value value, read(depth + 1));
      if (plain && key == "<<") {
        USHER_CHECK(merge_into(members, value, key_place));
        continue;
      }
      if (options_.refuse_repeated_keys && !written.insert(key).second) {
        return fail(at(key_place), fmt::format("the key \"{}\" is given twice", key));
      }
      if (value.origin() != 0) map_->entries[value.origin()].key = key_place;
      members.add(key, value);
    }
  }

  std::string_view text_;
  std::string file_;
  YamlOptions options_;
  std::size_t alias_allowance_;
  std::size_t weight_ = 0;   // values read so far, with aliases expanded
  std::size_t deepest_ = 0;  // within the value being read
  std::vector<std::string_view> lines_;
  std::unordered_map<std::string, Anchored> anchors_;
  Arena& arena_;
  SourceMap* map_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
};

// libyaml wants "---" after "...", where YAML 1.2 lets a bare document follow. The two markers are
// as long as each other, and an empty document is passed over, so one can stand for the other.
void open_bare_documents(std::string& text) {
  for (std::size_t at = 0; (at = text.find("\n...", at)) != std::string::npos; at += 4) {
    const std::size_t next = text.find_first_not_of(" \t\r\n", at + 4);
    if (next != std::string::npos && next > at + 4 && text[next] != '%') {
      text.replace(at + 1, 3, "---");
    }
  }
}

Result<std::span<const Value>> read_documents(std::string_view text, const std::string& file,
                                              YamlOptions options, Arena& arena, SourceMap* map) {
  USHER_TRY(std::string decoded, decode_text(text, file));
  // libyaml compares each directive with all those before it, and gives no event meanwhile.
  for (std::size_t at = 0, count = 0; (at = decoded.find("%TAG", at)) != std::string::npos; ++at) {
    if (++count > kMostTagDirectives) {
      return fail(locate_offset(decoded, at, file),
                  fmt::format("more than {} %TAG directives", kMostTagDirectives));
    }
  }
  open_bare_documents(decoded);
  if (map != nullptr) {
    const auto read_part = [&](std::string_view part, int line, std::size_t depth) {
      return YamlReader(part, "", options, arena, map).read_part(line, depth);
    };
    const Arena::Mark mark = arena.mark();
    if (const auto roots = read_yaml_lines(decoded, options, read_part, arena, *map)) return *roots;
    arena.rewind(mark);
    map->entries.assign(1, {});
  }
  auto roots = YamlReader(decoded, file, options, arena, map).read_all();
  if (roots || !trim(decoded).starts_with('{')) return roots;
  // JSON has a few spellings that libyaml lacks, such as surrogate pairs and very long keys.
  const auto json = parse_json(decoded, arena);
  return json ? make_array({*json}, arena).items() : roots;
}

// `text` begins at `start` in the file.
Result<std::vector<Node>> read_nodes(std::string_view text, const std::string& file,
                                     YamlOptions options, Point start) {
  const auto arena = std::make_shared<Arena>();
  const auto map = std::make_shared<SourceMap>();
  map->file = file;
  USHER_TRY(const auto roots, read_documents(text, file, options, *arena, map.get()));
  for (SourceMap::Entry& entry : map->entries) {
    for (Point* place : {&entry.value, &entry.key}) {
      if (place->line == 1) place->column += start.column - 1;
      if (place->line > 0) place->line += start.line - 1;
    }
  }
  std::vector<Node> documents;
  for (const Value root : roots) {
    documents.push_back(root.origin() == 0 ? Node(Document(root, arena), file)
                                           : Node(Document(root, arena), map));
  }
  return documents;
}

}  // namespace

Result<std::vector<Node>> parse_yaml(std::string_view text, const std::string& file,
                                     YamlOptions options) {
  return read_nodes(text, file, options, {1, 1});
}

Result<std::vector<Node>> parse_yaml_piece(std::string_view text, const YamlPiece& piece,
                                           const std::string& file) {
  text = text.substr(piece.begin, piece.end - piece.begin);
  if (piece.form == YamlPiece::Form::kDocuments) return read_nodes(text, file, {}, piece.start);
  const auto [line, column] = piece.start;
  auto items = piece.form == YamlPiece::Form::kBlockItems
                   ? read_nodes(text, file, {}, piece.start)
                   : read_nodes(fmt::format("[{}]", text), file, {}, {line, column - 1});
  if (items && (items->size() != 1 || !items->front().value().is_array()))
    return fail({file, line, column}, "no list begins here");
  return items;
}

Result<Value> parse_yaml_value(std::string_view text, Arena& arena) {
  arena.charge(64 + text.size() / 4);
  arena.charge_bytes(text.size() * 4);  // the decoded text, and libyaml's copies of a scalar
  USHER_TRY(const auto roots, read_documents(text, "", {}, arena, nullptr));
  if (roots.empty()) return Value();
  charge_tree(roots[0], arena);
  return roots[0];
}

}  // namespace usher
