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
  Converter(const dom::document& document, std::size_t text_size, bool unique_keys, Arena& arena)
      : strings_(reinterpret_cast<const char*>(document.string_buf.get())),
        start_{document.tape.get() + 1, arena.allocate<char>(text_size + kChunk)},
        unique_keys_(unique_keys),
        arena_(arena) {}

  Value convert() {
    Cursor at = start_;
    return value(at);
  }

 private:
  // Copying in whole chunks spares a call for each short string. simdjson pads its buffer.
  static constexpr std::size_t kChunk = 32;
  static_assert(kChunk <= simdjson::SIMDJSON_PADDING);

  // Calls take and give it by value, so that it stays in registers.
  struct Cursor {
    const std::uint64_t* tape;
    char* text;
  };

  static char type_of(std::uint64_t word) { return static_cast<char>(word >> 56); }
  // Of an object or an array. It stops rising at 2^24 - 1.
  static std::size_t count_of(std::uint64_t word) { return word >> 32 & 0xFF'FFFF; }

  [[gnu::always_inline]] Value value(Cursor& at) {
    const char type = type_of(at.tape[0]);
    if (type == '"') return Value::string(string(at));
    if (type == '{' && type_of(at.tape[1]) == '}') {
      at.tape += 2;
      return Value::object();
    }
    at = type == '{' ? object(at) : other(at);
    return made_;
  }

  [[gnu::always_inline]] std::string_view string(Cursor& at) const {
    const char* source = strings_ + (*at.tape++ << 8 >> 8);
    std::uint32_t size = 0;
    std::memcpy(&size, source, sizeof size);
    std::memcpy(at.text, source + sizeof size, kChunk);
    if (size > kChunk) std::memcpy(at.text, source + sizeof size, size);
    return {std::exchange(at.text, at.text + size), size};
  }

  // These two leave their value in `made_`.
  Cursor object(Cursor at) {
    ObjectBuilder out(arena_, count_of(*at.tape++));
    while (type_of(*at.tape) != '}') {
      const std::string_view key = string(at);
      out.add(key, value(at));
    }
    made_ = unique_keys_ ? out.build() : out.build_unique();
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
  const bool unique_keys_;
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

struct Input {
  std::string_view text;
  bool unique_keys = false;
  bool padded = false;
};

Result<Value> parse_with(Parser& state, const Input& input, Arena& arena) {
  auto& [parser, document] = state;
  const std::string_view text = input.text;
  if (parser.max_depth() != kMaxDepth && parser.allocate(text.size(), kMaxDepth) != 0) {
    return fail("out of memory while reading JSON");
  }
  auto error =
      parser.parse_into_document(document, text.begin(), text.size(), !input.padded).error();
  if (error == simdjson::NUMBER_ERROR)
    error = parser.parse_into_document(document, respell_huge_integers(text)).error();
  if (error == simdjson::DEPTH_ERROR) {
    return fail(fmt::format("invalid JSON: nested more than {} deep", kMaxDepth));
  }
  if (error != simdjson::SUCCESS) {
    return fail(fmt::format("invalid JSON: {}", simdjson::error_message(error)));
  }
  return Converter(document, text.size(), input.unique_keys, arena).convert();
}

Result<Value> parse(const Input& input, Arena& arena) {
  if (input.text.empty()) return fail("invalid JSON: the text is empty");
  arena.charge(input.text.size() / 16);
  if (input.text.size() > kLargestKeptParser) {
    Parser parser;
    return parse_with(parser, input, arena);
  }
  thread_local Parser kept;
  return parse_with(kept, input, arena);
}

}  // namespace

Result<Value> parse_json(std::string_view text, Arena& arena) { return parse({text}, arena); }

Result<Value> parse_api_json(std::string_view text, Arena& arena, std::size_t spare) {
  return parse({.text = text, .unique_keys = true, .padded = spare >= kJsonPadding}, arena);
}

}  // namespace usher
