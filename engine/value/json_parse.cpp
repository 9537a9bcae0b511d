#include <bit>
#include <charconv>
#include <cstring>
#include <utility>

#include <fmt/core.h>
#include <simdjson.h>

#include "engine/value/build.h"
#include "engine/value/json.h"

namespace usher {
namespace {

namespace dom = simdjson::dom;

// A parser keeps buffers several times the size of its largest input, so a thread holds on to one
// only for inputs up to this size.
constexpr std::size_t kLargestKeptParser = std::size_t{256} << 10;

static_assert(kJsonPadding >= simdjson::SIMDJSON_PADDING);

// Copies simdjson's result into an arena. It reads the tape, in the format that simdjson documents:
// the DOM's iterators decode each word several times, and take twice as long.
class Converter {
 public:
  // The strings of a document are no longer than its text.
  Converter(const dom::document& document, std::size_t text_size, Arena& arena)
      : strings_(reinterpret_cast<const char*>(document.string_buf.get())),
        start_{document.tape.get() + 1, arena.allocate<char>(text_size + kChunk)},
        arena_(arena) {}

  Value convert() {
    Cursor at = start_;
    return value(at);
  }

 private:
  // Copying in whole chunks spares a call for each short string. simdjson pads its buffer.
  static constexpr std::size_t kChunk = 32;
  static_assert(kChunk <= simdjson::SIMDJSON_PADDING);

  // Past this many members, build_unique looks for a repeated key by hashing.
  static constexpr std::size_t kMostSearched = 32;

  // Calls take and give it by value, so that it stays in registers.
  struct Cursor {
    const std::uint64_t* tape;
    char* text;
  };

  static char type_of(std::uint64_t word) { return static_cast<char>(word >> 56); }
  // Of an object or an array. It stops rising at 2^24 - 1.
  static std::size_t count_of(std::uint64_t word) { return word >> 32 & 0xFF'FFFF; }

  // One of 64 bits, which spares most keys a search for an equal one.
  static std::uint64_t mark_of(std::string_view key) {
    const std::size_t last = key.empty() ? 0 : static_cast<unsigned char>(key.back());
    return std::uint64_t{1} << (key.size() * 5 + last) % 64;
  }

  [[gnu::always_inline]] Value value(Cursor& at) {
    const char type = type_of(at.tape[0]);
    if (type == '"') return Value::string(keep(take_string(at), at));
    if (type == '{' && type_of(at.tape[1]) == '}') {
      at.tape += 2;
      return Value::object();
    }
    at = type == '{' ? object(at) : other(at);
    return made_;
  }

  // The next string, as simdjson holds it.
  std::string_view take_string(Cursor& at) const {
    const char* start = strings_ + (*at.tape++ << 8 >> 8);
    std::uint32_t size = 0;
    std::memcpy(&size, start, sizeof size);
    return {start + sizeof size, size};
  }

  [[gnu::always_inline]] static std::string_view keep(std::string_view text, Cursor& at) {
    std::memcpy(at.text, text.begin(), kChunk);
    if (text.size() > kChunk) std::memcpy(at.text, text.begin(), text.size());
    return {std::exchange(at.text, at.text + text.size()), text.size()};
  }

  // These two leave their value in `made_`.
  Cursor object(Cursor at) {
    ObjectBuilder out(arena_, count_of(*at.tape++));
    std::uint64_t seen = 0;
    bool may_repeat = false;
    while (type_of(*at.tape) != '}') {
      const std::string_view key = take_string(at);
      const std::uint64_t mark = mark_of(key);
      if ((seen & mark) != 0 && !may_repeat)
        may_repeat = out.size() > kMostSearched || out.build().find(key) != nullptr;
      seen |= mark;
      const std::string_view kept = keep(key, at);
      out.add(kept, value(at));
    }
    made_ = may_repeat ? out.build_unique() : out.build();
    return {at.tape + 1, at.text};
  }

  [[gnu::noinline]] Cursor other(Cursor at) {
    const std::uint64_t word = *at.tape++;
    switch (type_of(word)) {
      case '[': {
        ArrayBuilder out(arena_, count_of(word));
        while (type_of(*at.tape) != ']') out.push(value(at));
        made_ = out.build();
        break;
      }
      case 'l':
        made_ = Value::integer(static_cast<std::int64_t>(*at.tape));
        break;
      case 'u':
        made_ = Value::real(static_cast<double>(*at.tape));
        break;
      case 'd':
        made_ = Value::real(std::bit_cast<double>(*at.tape));
        break;
      default:
        made_ = type_of(word) == 'n' ? Value() : Value::boolean(type_of(word) == 't');
        return at;
    }
    return {at.tape + 1, at.text};
  }

  const char* const strings_;
  const Cursor start_;
  Arena& arena_;
  Value made_;
};

// simdjson refuses an integer past 64 bits, which is how Go writes a double such as 1e20. This
// respells each as a decimal.
std::string respell_huge_integers(std::string_view text) {
  std::string out;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size();) {
    std::size_t length = 1;
    const char c = text[at];
    const bool number = !in_string && (c == '-' || (c >= '0' && c <= '9'));
    if (number) length = std::min(text.find_first_not_of("0123456789+-.eE", at), text.size()) - at;
    if (in_string && c == '\\') length = 2;
    if (c == '"') in_string = !in_string;
    const std::string_view token = text.substr(at, length);
    out += token;
    std::int64_t fits = 0;
    if (number && token.find_first_of(".eE") == std::string_view::npos &&
        std::from_chars(token.begin(), token.end(), fits).ec == std::errc::result_out_of_range) {
      out += ".0";
    }
    at += length;
  }
  return out;
}

struct Parser {
  dom::parser parser;
  dom::document document;
};

Result<Value> parse_with(Parser& state, std::string_view text, bool padded, Arena& arena) {
  auto& [parser, document] = state;
  if (parser.max_depth() != kMaxDepth && parser.allocate(text.size(), kMaxDepth) != 0) {
    return fail("out of memory while reading JSON");
  }
  auto error = parser.parse_into_document(document, text.begin(), text.size(), !padded).error();
  if (error == simdjson::NUMBER_ERROR)
    error = parser.parse_into_document(document, respell_huge_integers(text)).error();
  if (error == simdjson::DEPTH_ERROR) {
    return fail(fmt::format("invalid JSON: nested more than {} deep", kMaxDepth));
  }
  if (error != simdjson::SUCCESS) {
    return fail(fmt::format("invalid JSON: {}", simdjson::error_message(error)));
  }
  return Converter(document, text.size(), arena).convert();
}

}  // namespace

Result<Value> parse_json(std::string_view text, Arena& arena, std::size_t spare) {
  if (text.empty()) return fail("invalid JSON: the text is empty");
  arena.charge(text.size() / 16);
  const bool padded = spare >= kJsonPadding;
  if (text.size() > kLargestKeptParser) {
    Parser parser;
    return parse_with(parser, text, padded, arena);
  }
  thread_local Parser kept;
  return parse_with(kept, text, padded, arena);
}

}  // namespace usher
