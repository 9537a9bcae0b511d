#include <charconv>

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

Value convert(dom::element element, bool unique_keys, Arena& arena) {
  switch (element.type()) {
    case dom::element_type::STRING:
      return make_string(element.get_string().value_unsafe(), arena);
    case dom::element_type::OBJECT: {
      const dom::object object = element.get_object().value_unsafe();
      ObjectBuilder out(arena, object.size());
      for (const auto [key, value] : object) {
        out.add(arena.copy(key), convert(value, unique_keys, arena));
      }
      return unique_keys ? out.build() : out.build_unique();
    }
    case dom::element_type::ARRAY: {
      const dom::array array = element.get_array().value_unsafe();
      ArrayBuilder out(arena, array.size());
      for (const dom::element item : array) out.push(convert(item, unique_keys, arena));
      return out.build();
    }
    case dom::element_type::INT64:
      return Value::integer(element.get_int64().value_unsafe());
    case dom::element_type::UINT64:
    case dom::element_type::DOUBLE:
      return Value::real(element.get_double().value_unsafe());
    case dom::element_type::BOOL:
      return Value::boolean(element.get_bool().value_unsafe());
    case dom::element_type::NULL_VALUE:
      break;
  }
  return {};
}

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
  return convert(root, unique_keys, arena);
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
