// Quantities, versions and named formats.
#include <algorithm>
#include <cstring>
#include <limits>

#include <fmt/core.h>

#include "engine/cel/function.h"
#include "engine/jmespath/moment.h"
#include "engine/kube/quantity.h"
#include "engine/kube/scan.h"
#include "engine/kube/semver.h"
#include "engine/value/json_patch.h"
#include "engine/value/text.h"

namespace usher::cel {
namespace {

constexpr __int128 kBillion = 1'000'000'000;

// A quantity is the bytes of its size in billionths.
Val make_quantity(const Call& call, __int128 nanos) {
  nanos = std::clamp(nanos, -kube::Quantity::kMostNanos, kube::Quantity::kMostNanos);
  return call.string({reinterpret_cast<const char*>(&nanos), sizeof nanos}, Kind::kQuantity);
}

__int128 size_of(Val quantity) {
  if (quantity.is(Kind::kInt)) return quantity.as_int() * kBillion;
  __int128 nanos = 0;
  std::memcpy(&nanos, quantity.as_text().begin(), sizeof nanos);
  return nanos;
}

Val to_quantity(const Call& call) {
  const auto quantity = kube::Quantity::parse(call.text(0));
  return quantity ? make_quantity(call, quantity->nanos)
                  : make_error({"\"", call.text(0), "\" is not a quantity"}, call.arena);
}

bool is_integer(Val quantity) {
  const __int128 units = size_of(quantity) / kBillion;
  return size_of(quantity) % kBillion == 0 && units == static_cast<std::int64_t>(units);
}

Val sign(const Call& call) {
  return Val::integer(static_cast<std::int64_t>(std::clamp<__int128>(size_of(call[0]), -1, 1)));
}

// Without a "v" or leading zeros, and with three numbers.
std::string normalized(std::string_view text) {
  kube::take(text, 'v');
  std::vector<std::string> numbers;
  do {
    std::string_view digits = kube::take_while(text, kube::is_digit);
    while (digits.size() > 1 && kube::take(digits, '0')) {
    }
    numbers.emplace_back(digits);
  } while (numbers.size() < 3 && kube::take(text, '.'));
  if (text.empty()) numbers.resize(3, "0");
  return join(numbers, ".").append(text);
}

// A version is its text, without build metadata.
Val to_semver(const Call& call) {
  const std::string text =
      call.int_or(1, 0) != 0 ? normalized(call.text(0)) : std::string(call.text(0));
  if (!kube::SemVer::parse(text))
    return call.error(fmt::format("\"{}\" is not a semantic version", text));
  return call.string(text.substr(0, text.find('+')), Kind::kSemver);
}

template <std::uint64_t kube::SemVer::* Part>
Val version_part(const Call& call) {
  return Val::integer(static_cast<std::int64_t>(*kube::SemVer::parse(call.text(0)).*Part));
}

// Of two quantities or two versions: -1, 0 or 1.
int compare(const Call& call) {
  const std::strong_ordering ordering =
      call[0].is(Kind::kQuantity)
          ? size_of(call[0]) <=> size_of(call[1])
          : *kube::SemVer::parse(call.text(0)) <=> *kube::SemVer::parse(call.text(1));
  return ordering < 0 ? -1 : ordering > 0 ? 1 : 0;
}
Val compare_to(const Call& call) { return Val::integer(compare(call)); }
Val is_less(const Call& call) { return Val::boolean(compare(call) < 0); }
Val is_greater(const Call& call) { return Val::boolean(compare(call) > 0); }

bool is_word(std::string_view text, bool (*at_ends)(char), std::string_view also_inside) {
  return !text.empty() && at_ends(text.front()) && at_ends(text.back()) &&
         std::ranges::all_of(text,
                             [&](char c) { return at_ends(c) || contains(also_inside, {&c, 1}); });
}

bool is_label(std::string_view text) {
  return text.size() <= 63 && is_word(text, kube::is_lower_alnum, "-");
}
bool is_letter_label(std::string_view text) { return is_label(text) && !kube::is_digit(text[0]); }
bool is_subdomain(std::string_view text) {
  return text.size() <= 253 && std::ranges::all_of(split(text, '.'), [](std::string_view part) {
           return is_word(part, kube::is_lower_alnum, "-");
         });
}
bool is_label_value(std::string_view text) {
  return text.empty() || (text.size() <= 63 && is_word(text, kube::is_alnum, "-_."));
}
bool is_qualified_name(std::string_view text) {
  const std::size_t slash = text.find('/');
  const std::string_view name = text.substr(slash + 1);
  return (slash == std::string_view::npos || is_subdomain(text.substr(0, slash))) &&
         !name.empty() && is_label_value(name);
}
// What a generated name starts with may end in a dash.
template <bool (*Fits)(std::string_view)>
bool is_prefix(std::string_view text) {
  return text.size() > 1 && text.ends_with('-')
             ? Fits(std::string(text.substr(0, text.size() - 2)) + 'a')
             : Fits(text);
}
bool is_uuid(std::string_view text) {
  for (const std::size_t length : {8, 4, 4, 4, 12}) {
    if (length != 8) kube::take(text, '-');
    const std::string part = to_lower(text.substr(0, length));
    if (part.size() != length || part.find_first_not_of("0123456789abcdef") != std::string::npos)
      return false;
    text.remove_prefix(length);
  }
  return text.empty();
}

struct Format {
  std::string_view name;
  bool (*fits)(std::string_view);
  std::string_view complaint;
};

constexpr std::string_view kLabel =
    "must be at most 63 lower-case letters, digits and dashes, with no dash at either end";
constexpr std::string_view kLetterLabel =
    "must be at most 63 lower-case letters, digits and dashes, start with a letter, and not end in "
    "a dash";
constexpr std::string_view kSubdomain =
    "must be at most 253 characters: labels of lower-case letters, digits and dashes, joined by "
    "dots";

constexpr Format kFormats[] = {
    {"dns1123Label", is_label, kLabel},
    {"dns1123Subdomain", is_subdomain, kSubdomain},
    {"dns1035Label", is_letter_label, kLetterLabel},
    {"dns1123LabelPrefix", is_prefix<is_label>, kLabel},
    {"dns1123SubdomainPrefix", is_prefix<is_subdomain>, kSubdomain},
    {"dns1035LabelPrefix", is_prefix<is_letter_label>, kLetterLabel},
    {"qualifiedName", is_qualified_name,
     "must be a name of at most 63 characters, after any DNS subdomain and a slash"},
    {"labelValue", is_label_value,
     "must be at most 63 letters, digits, dashes, underscores and dots, with a letter or digit at "
     "each end"},
    {"uri", is_url, "must be an absolute URI or path"},
    {"uuid", is_uuid, "must be a UUID"},
    {"byte", [](std::string_view text) { return base64_decode(text).has_value(); },
     "must be base64"},
    {"date",
     [](std::string_view text) { return jmespath::Moment::parse(text, "2006-01-02").has_value(); },
     "must be a date"},
    {"datetime", [](std::string_view text) { return jmespath::Moment::parse(text).has_value(); },
     "must be an RFC 3339 time"},
};

const Format* format_named(std::string_view name) {
  const auto* found = std::ranges::find(kFormats, name, &Format::name);
  return found == std::end(kFormats) ? nullptr : found;
}

// format.uri() and its kin give the format of the function's own name.
Val own_format(const Call& call) { return call.string(call.expr.name, Kind::kFormat); }

Val validate(const Call& call) {
  const Format& format = *format_named(call.text(0));
  if (format.fits(call.text(1))) return Val::none();
  return Val::of(make_array({Value::string(format.complaint)}, call.arena)).wrapped();
}

constexpr FunctionSpec kFunctions[] = {
    {"quantity", "string", "quantity", to_quantity},
    {"isQuantity", "string", "bool",
     [](const Call& call) {
       return Val::boolean(kube::Quantity::parse(call.text(0)).has_value());
     }},
    {".isInteger", "quantity", "bool",
     [](const Call& call) { return Val::boolean(is_integer(call[0])); }},
    {".asInteger", "quantity", "int",
     [](const Call& call) {
       return is_integer(call[0])
                  ? Val::integer(static_cast<std::int64_t>(size_of(call[0]) / kBillion))
                  : call.error("cannot convert value to integer");
     }},
    {".asApproximateFloat", "quantity", "double",
     [](const Call& call) { return Val::real(static_cast<double>(size_of(call[0])) / 1e9); }},
    {"sign", "quantity", "int", sign},
    {".sign", "quantity", "int", sign},
    {".add", "quantity, quantity|int", "quantity",
     [](const Call& call) { return make_quantity(call, size_of(call[0]) + size_of(call[1])); }},
    {".sub", "quantity, quantity|int", "quantity",
     [](const Call& call) { return make_quantity(call, size_of(call[0]) - size_of(call[1])); }},
    {".compareTo", "quantity, quantity", "int", compare_to},
    {".isLessThan", "quantity, quantity", "bool", is_less},
    {".isGreaterThan", "quantity, quantity", "bool", is_greater},
    {"semver", "string, bool?", "semver", to_semver},
    {"isSemver", "string, bool?", "bool",
     [](const Call& call) { return Val::boolean(!to_semver(call).is_error()); }},
    {".major", "semver", "int", version_part<&kube::SemVer::major>},
    {".minor", "semver", "int", version_part<&kube::SemVer::minor>},
    {".patch", "semver", "int", version_part<&kube::SemVer::patch>},
    {".compareTo", "semver, semver", "int", compare_to},
    {".isLessThan", "semver, semver", "bool", is_less},
    {".isGreaterThan", "semver, semver", "bool", is_greater},
    {"format.named", "string", "optional",
     [](const Call& call) {
       return format_named(call.text(0)) != nullptr
                  ? Val::text(call.text(0), Kind::kFormat).wrapped()
                  : Val::none();
     }},
    {"format.dns1123Label", "", "namedformat", own_format},
    {"format.dns1123Subdomain", "", "namedformat", own_format},
    {"format.dns1035Label", "", "namedformat", own_format},
    {"format.dns1123LabelPrefix", "", "namedformat", own_format},
    {"format.dns1123SubdomainPrefix", "", "namedformat", own_format},
    {"format.dns1035LabelPrefix", "", "namedformat", own_format},
    {"format.qualifiedName", "", "namedformat", own_format},
    {"format.labelValue", "", "namedformat", own_format},
    {"format.uri", "", "namedformat", own_format},
    {"format.uuid", "", "namedformat", own_format},
    {"format.byte", "", "namedformat", own_format},
    {"format.date", "", "namedformat", own_format},
    {"format.datetime", "", "namedformat", own_format},
    {".validate", "namedformat, string", "optional", validate},
    {"jsonpatch.escapeKey", "string", "string",
     [](const Call& call) { return call.string(escape_pointer(call.text(0))); }, kPatches},
};

}  // namespace

std::span<const FunctionSpec> kube_functions() { return kFunctions; }

}  // namespace usher::cel
