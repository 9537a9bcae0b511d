// URLs. A URL is its text.
#include <algorithm>
#include <charconv>

#include <fmt/core.h>

#include "engine/cel/function.h"
#include "engine/kube/scan.h"
#include "engine/value/text.h"

namespace usher::cel {
namespace {

using kube::take;
using kube::take_while;

struct Url {
  std::string_view scheme;
  std::string_view host;  // with its port
  std::string_view hostname;
  std::string_view port;
  std::string_view path;
  std::string_view query;
};

std::optional<std::string> percent_decoded(std::string_view text) {
  std::string out;
  for (; !text.empty(); text.remove_prefix(1)) {
    unsigned byte = static_cast<unsigned char>(text[0]);
    if (byte == '%') {
      if (text.size() < 3 || std::from_chars(&text[1], &text[2] + 1, byte, 16).ptr != &text[2] + 1)
        return std::nullopt;
      text.remove_prefix(2);
    }
    out += static_cast<char>(byte);
  }
  return out;
}

// Whether each character is a letter, a digit, not ASCII, or one of `others`.
bool made_of(std::string_view text, std::string_view others) {
  return std::ranges::all_of(text, [&](char c) {
    return kube::is_alnum(c) || (c & 0x80) != 0 || contains(others, {&c, 1});
  });
}

bool read_authority(std::string_view authority, Url& url) {
  url.host = url.hostname = authority.substr(authority.rfind('@') + 1);
  const std::size_t colon = url.host.rfind(':');
  if (colon != std::string_view::npos && !url.host.ends_with(']')) {
    url.hostname = url.host.substr(0, colon);
    url.port = url.host.substr(colon + 1);
  }
  if (url.hostname.starts_with('[')) {
    if (!url.hostname.ends_with(']')) return false;
    url.hostname = trim(url.hostname, "[]");
  }
  return (url.port.empty() || kube::is_number(url.port)) &&
         made_of(url.host, "-_.~!$&'()*+,;=:[]<>\"%");
}

// An absolute URL, or an absolute path.
std::optional<Url> parse_url(std::string_view text) {
  if (std::ranges::any_of(text, [](char c) { return (c >= 0 && c < ' ') || c == 0x7F; }))
    return std::nullopt;
  Url url;
  text = text.substr(0, text.find('#'));
  if (!text.starts_with('/')) {
    url.scheme = take_while(
        text, [](char c) { return kube::is_alnum(c) || c == '+' || c == '-' || c == '.'; });
    if (url.scheme.empty() || url.scheme[0] < 'A' || !take(text, ':')) return std::nullopt;
  }
  std::string_view rest = take_while(text, [](char c) { return c != '?'; });
  url.query = take(text, '?') ? text : "";
  if (rest.starts_with("//")) {
    rest.remove_prefix(2);
    if (!read_authority(take_while(rest, [](char c) { return c != '/'; }), url))
      return std::nullopt;
  }
  if (rest.starts_with('/')) url.path = rest;
  return percent_decoded(url.path) ? std::optional(url) : std::nullopt;
}

template <std::string_view Url::* Part>
Val url_part(const Call& call) {
  return Val::text(*parse_url(call.text(0)).*Part);
}

Val escaped_path(const Call& call) {
  const std::string_view path = parse_url(call.text(0))->path;
  std::string out;
  for (const char c : path) {
    const bool plain = (c & 0x80) == 0 && made_of({&c, 1}, "-_.~!$&'()*+,;=:@[]%/");
    out += plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return call.string(out);
}

Val query_of(const Call& call) {
  ArenaList<Entry> entries(call.arena);
  for (std::string_view pair : split(parse_url(call.text(0))->query, '&')) {
    if (pair.empty()) continue;
    const auto key =
        percent_decoded(replace_all(take_while(pair, [](char c) { return c != '='; }), "+", " "));
    take(pair, '=');
    const auto value = percent_decoded(replace_all(pair, "+", " "));
    if (!key || !value) continue;
    call.arena.charge(entries.size());
    const auto known = std::ranges::find(entries.view(), *key,
                                         [](const Entry& entry) { return entry.key.as_text(); });
    ListBuilder one(call.arena, 1);
    one.push(call.string(*value));
    if (known == entries.view().end()) {
      entries.push({call.string(*key), one.build()});
    } else {
      known->value = add(known->value, one.build(), call.arena);
    }
  }
  return Val::map(entries.view());
}

constexpr FunctionSpec kFunctions[] = {
    {"url", "string", "url",
     [](const Call& call) {
       return is_url(call.text(0))
                  ? Val::text(call.text(0), Kind::kUrl)
                  : make_error({"URL parse error: \"", call.text(0), "\""}, call.arena);
     }},
    {"isURL", "string", "bool",
     [](const Call& call) { return Val::boolean(is_url(call.text(0))); }},
    {".getScheme", "url", "string",
     [](const Call& call) { return call.string(to_lower(parse_url(call.text(0))->scheme)); }},
    {".getHost", "url", "string", url_part<&Url::host>},
    {".getHostname", "url", "string", url_part<&Url::hostname>},
    {".getPort", "url", "string", url_part<&Url::port>},
    {".getEscapedPath", "url", "string", escaped_path},
    {".getQuery", "url", "map", query_of},
};

}  // namespace

bool is_url(std::string_view text) { return parse_url(text).has_value(); }

std::span<const FunctionSpec> url_functions() { return kFunctions; }

}  // namespace usher::cel
