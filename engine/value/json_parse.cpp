#include <charconv>
#include <cstring>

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

// Copies simdjson's result into an arena.
class Converter {
 public:
  // The strings of a document are no longer than its text.
  Converter(std::size_t text_size, bool unique_keys, Arena& arena)
      : text_(arena.allocate<char>(text_size + kChunk)), unique_keys_(unique_keys), arena_(arena) {}

  [[gnu::always_inline]] Value convert(dom::element element) {
    if (element.is_string()) return Value::string(keep(element.get_string().value_unsafe()));
    if (element.is_object()) return convert(element.get_object().value_unsafe());
    return convert_other(element);
  }

 private:
  // Copying in whole chunks spares a call for each short string. simdjson pads its buffer.
  static constexpr std::size_t kChunk = 32;
  static_assert(kChunk <= simdjson::SIMDJSON_PADDING);

  std::string_view keep(std::string_view text) {
    char* const start = text_;
    std::memcpy(start, text.begin(), kChunk);
    if (text.size() > kChunk) std::memcpy(start, text.begin(), text.size());
    text_ += text.size();
    return {start, text.size()};
  }

  Value convert(dom::object object) {
    ObjectBuilder out(arena_, object.size());
    for (auto at = object.begin(), end = object.end(); at != end; ++at) {
      const std::string_view key = keep(at.key());
      out.add(key, convert(at.value()));
    }
    return unique_keys_ ? out.build() : out.build_unique();
  }

  [[gnu::noinline]] Value convert_other(dom::element element) {
    switch (element.type()) {
      case dom::element_type::ARRAY: {
        const dom::array array = element.get_array().value_unsafe();
        ArrayBuilder out(arena_, array.size());
        for (const dom::element item : array) out.push(convert(item));
        return out.build();
      }
      case dom::element_type::INT64:
        return Value::integer(element.get_int64().value_unsafe());
      case dom::element_type::UINT64:
      case dom::element_type::DOUBLE:
        return Value::real(element.get_double().value_unsafe());
      case dom::element_type::BOOL:
        return Value::boolean(element.get_bool().value_unsafe());
      default:
        return {};
    }
  }

  char* text_;
  const bool unique_keys_;
  Arena& arena_;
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

Result<Value> parse_with(dom::parser& parser, std::string_view text, bool unique_keys,
                         Arena& arena) {
  if (parser.max_depth() != kMaxDepth && parser.allocate(text.size(), kMaxDepth) != 0) {
    return fail("out of memory while reading JSON");
  }
  dom::element root;
  auto error = parser.parse(text.begin(), text.size()).get(root);
  if (error == simdjson::NUMBER_ERROR) error = parser.parse(respell_huge_integers(text)).get(root);
  if (error == simdjson::DEPTH_ERROR) {
    return fail(fmt::format("invalid JSON: nested more than {} deep", kMaxDepth));
  }
  if (error != simdjson::SUCCESS) {
    return fail(fmt::format("invalid JSON: {}", simdjson::error_message(error)));
  }
  return Converter(text.size(), unique_keys, arena).convert(root);
}

Result<Value> parse(std::string_view text, bool unique_keys, Arena& arena) {
  if (text.empty()) return fail("invalid JSON: the text is empty");
  arena.charge(text.size() / 16);
  if (text.size() > kLargestKeptParser) {
    dom::parser parser;
    return parse_with(parser, text, unique_keys, arena);
  }
  thread_local dom::parser kept;
  return parse_with(kept, text, unique_keys, arena);
}

}  // namespace

Result<Value> parse_json(std::string_view text, Arena& arena) { return parse(text, false, arena); }

Result<Value> parse_api_json(std::string_view text, Arena& arena) {
  return parse(text, true, arena);
}

}  // namespace usher
