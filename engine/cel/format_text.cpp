// "...".format([...]).
#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "engine/cel/function.h"
#include "engine/kube/scan.h"
#include "engine/value/json.h"
#include "engine/value/text.h"

namespace usher::cel {
namespace {

constexpr std::int64_t kMostDigits = 100;

std::string double_text(double number, char verb, int digits) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number > 0 ? "Infinity" : "-Infinity";
  if (verb == 'f') return fmt::format("{:.{}f}", number, digits);
  return verb == 'e' ? fmt::format("{:.{}e}", number, digits) : format_double(number);
}

std::string enclosed(char open, const std::vector<std::string>& parts, char close, Arena& arena) {
  for (const std::string& part : parts) arena.charge_bytes(part.size() + 2);
  return open + join(parts, ", ") + close;
}

Result<std::string> as_string(Val value, std::size_t depth, Arena& arena) {
  arena.charge();
  std::vector<std::string> parts;
  if (value.is(Kind::kList)) {
    for (std::size_t i = 0; i < value.size(); ++i) {
      USHER_TRY(parts.emplace_back(), as_string(value.item(i), deeper(depth), arena));
    }
    return enclosed('[', parts, ']', arena);
  }
  if (value.is(Kind::kMap)) {
    std::vector<std::pair<std::string, std::string>> entries(value.size());
    for (std::size_t i = 0; i < value.size(); ++i) {
      USHER_TRY(entries[i].first, as_string(value.entry(i).key, depth, arena));
      USHER_TRY(entries[i].second, as_string(value.entry(i).value, deeper(depth), arena));
    }
    std::ranges::sort(entries);
    for (const auto& [key, text] : entries) parts.push_back(key + ": " + text);
    return enclosed('{', parts, '}', arena);
  }
  if (value.is(Kind::kDouble)) return double_text(value.as_double(), 's', 0);
  const Val text = value.is(Kind::kType) ? value : to_text(value, arena);
  if (text.is_error()) return fail(fmt::format("%s cannot format a {}", type_name(value.kind())));
  arena.charge_bytes(text.size());
  return std::string(text.as_text());
}

Result<std::string> clause(char verb, int digits, Val value, Arena& arena) {
  if (verb == 's') return as_string(value, 0, arena);
  const bool hex = verb == 'x' || verb == 'X';
  const bool whole = value.is(Kind::kInt) || value.is(Kind::kUint);
  if (((verb == 'f' || verb == 'e') && value.is_number()) ||
      (verb == 'd' && value.is(Kind::kDouble)))
    return double_text(value.as_double(), verb, digits);
  if ((whole && (hex || verb == 'd' || verb == 'b' || verb == 'o')) ||
      (verb == 'b' && value.is(Kind::kBool))) {
    const std::string pattern = fmt::format("{{:{}}}", verb);
    return value.is(Kind::kInt) ? fmt::format(fmt::runtime(pattern), value.as_int())
                                : fmt::format(fmt::runtime(pattern), value.as_uint());
  }
  if (!hex || (!value.is(Kind::kString) && !value.is(Kind::kBytes)))
    return fail(fmt::format("%{} cannot format a {}", verb, type_name(value.kind())));
  arena.charge_bytes(value.size() * 2);
  const std::string_view alphabet = verb == 'x' ? "0123456789abcdef" : "0123456789ABCDEF";
  std::string out;
  for (const char c : value.as_text()) {
    const auto byte = static_cast<unsigned char>(c);
    out += {alphabet[byte / 16], alphabet[byte % 16]};
  }
  return out;
}

}  // namespace

Val format_text(const Call& call) {
  std::string out;
  std::size_t used = 0;
  for (std::string_view rest = call.text(0); !rest.empty(); rest.remove_prefix(1)) {
    if (!kube::take(rest, '%') || rest.starts_with('%')) {
      out += rest[0];
      continue;
    }
    const std::int64_t digits =
        kube::take(rest, '.') ? parse_int(kube::take_while(rest, kube::is_digit)).value_or(-1) : 6;
    if (rest.empty() || digits < 0 || digits > kMostDigits)
      return call.error("could not parse formatting clause");
    if (used == call[1].size()) return call.error(fmt::format("index {} out of range", used));
    const auto text = clause(rest[0], static_cast<int>(digits), call[1].item(used++), call.arena);
    if (!text) return call.error("error during formatting: " + text.error().message);
    call.arena.charge();
    call.arena.charge_bytes(text->size());
    out += *text;
  }
  return call.string(out);
}

}  // namespace usher::cel
