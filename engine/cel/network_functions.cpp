// Addresses and URLs. An IP is its 4 or 16 bytes, a CIDR those and its prefix length, a URL its
// text.
#include <algorithm>
#include <charconv>

#include <arpa/inet.h>
#include <fmt/core.h>

#include "engine/cel/function.h"
#include "engine/kube/scan.h"
#include "engine/value/text.h"

namespace usher::cel {
namespace {

using namespace std::string_view_literals;
using kube::take;
using kube::take_while;

Result<std::string> parse_ip(std::string_view text) {
  constexpr std::string_view kMapped = "\0\0\0\0\0\0\0\0\0\0\xff\xff"sv;
  const bool six = contains(text, ":");
  std::string bytes(six ? 16 : 4, '\0');
  if (contains(text, "\0"sv) ||
      inet_pton(six ? AF_INET6 : AF_INET, std::string(text).c_str(), bytes.data()) != 1)
    return fail(fmt::format("IP address \"{}\" cannot be parsed", text));
  if (bytes.starts_with(kMapped))
    return fail(fmt::format("IPv4-mapped IPv6 address \"{}\" is not allowed", text));
  return bytes;
}

Result<std::string> parse_cidr(std::string_view text) {
  const std::size_t slash = std::min(text.find('/'), text.size());
  USHER_TRY(const std::string bytes, parse_ip(text.substr(0, slash)));
  const std::string_view digits = text.substr(std::min(slash + 1, text.size()));
  const std::int64_t length = parse_int(digits).value_or(-1);
  if (length < 0 || length > std::ssize(bytes) * 8 || std::to_string(length) != digits)
    return fail(fmt::format("network address \"{}\" needs a prefix length that fits it", text));
  return bytes + static_cast<char>(length);
}

Val address(const Call& call, std::size_t index, Kind kind) {
  if (call[index].is(kind)) return call[index];
  const auto bytes = kind == Kind::kIp ? parse_ip(call.text(index)) : parse_cidr(call.text(index));
  return bytes ? call.string(*bytes, kind) : call.error(bytes.error().message);
}

std::string_view ip_of(Val val) { return val.as_text().substr(0, val.size() & ~std::size_t{1}); }
int prefix_of(Val val) {
  return val.is(Kind::kIp) ? static_cast<int>(val.size()) * 8
                           : static_cast<unsigned char>(val.as_text().back());
}

std::string masked(std::string_view ip, int prefix) {
  std::string out(ip);
  for (char& byte : out) {
    byte = static_cast<char>(byte & (0xFF00 >> std::clamp(prefix, 0, 8)));
    prefix -= 8;
  }
  return out;
}

bool within(Val inner, std::string_view network, int prefix) {
  return prefix_of(inner) >= prefix && masked(ip_of(inner), prefix) == masked(network, prefix);
}

bool within_any(Val ip, std::initializer_list<std::string_view> networks) {
  return std::ranges::any_of(networks, [&](std::string_view text) {
    const std::string bytes = parse_cidr(text).value();
    const Val network = Val::text(bytes, Kind::kCidr);
    return within(ip, ip_of(network), prefix_of(network));
  });
}

template <Kind Inner>
Val includes(const Call& call) {
  const Val inner = address(call, 1, Inner);
  return inner.is_error() ? inner : Val::boolean(within(inner, ip_of(call[0]), prefix_of(call[0])));
}

Val is_canonical(const Call& call) {
  const Val ip = address(call, 0, Kind::kIp);
  return ip.is_error() ? ip : Val::boolean(address_text(ip) == call.text(0));
}

Val is_link_local_multicast(const Call& call) {
  const std::string_view ip = call.text(0);
  return Val::boolean(ip.size() == 4 ? within_any(call[0], {"224.0.0.0/24"})
                                     : ip[0] == '\xff' && (ip[1] & 0x0F) == 2);
}

Val is_global_unicast(const Call& call) {
  return Val::boolean(
      !within_any(call[0], {"0.0.0.0/32", "255.255.255.255/32", "127.0.0.0/8", "224.0.0.0/4",
                            "169.254.0.0/16", "::/127", "ff00::/8", "fe80::/10"}));
}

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
  std::string out;
  for (const char c : parse_url(call.text(0))->path) {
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
    {"ip", "string", "ip", [](const Call& call) { return address(call, 0, Kind::kIp); }},
    {"cidr", "string", "cidr", [](const Call& call) { return address(call, 0, Kind::kCidr); }},
    {"isIP", "string", "bool",
     [](const Call& call) { return Val::boolean(parse_ip(call.text(0)).has_value()); }},
    {"isCIDR", "string", "bool",
     [](const Call& call) { return Val::boolean(parse_cidr(call.text(0)).has_value()); }},
    {"ip.isCanonical", "string", "bool", is_canonical},
    {".family", "ip", "int",
     [](const Call& call) { return Val::integer(call[0].size() == 4 ? 4 : 6); }},
    {".isUnspecified", "ip", "bool",
     [](const Call& call) { return Val::boolean(within_any(call[0], {"0.0.0.0/32", "::/128"})); }},
    {".isLoopback", "ip", "bool",
     [](const Call& call) {
       return Val::boolean(within_any(call[0], {"127.0.0.0/8", "::1/128"}));
     }},
    {".isLinkLocalUnicast", "ip", "bool",
     [](const Call& call) {
       return Val::boolean(within_any(call[0], {"169.254.0.0/16", "fe80::/10"}));
     }},
    {".isLinkLocalMulticast", "ip", "bool", is_link_local_multicast},
    {".isGlobalUnicast", "ip", "bool", is_global_unicast},
    {".containsIP", "cidr, ip|string", "bool", includes<Kind::kIp>},
    {".containsCIDR", "cidr, cidr|string", "bool", includes<Kind::kCidr>},
    {".ip", "cidr", "ip", [](const Call& call) { return Val::text(ip_of(call[0]), Kind::kIp); }},
    {".prefixLength", "cidr", "int",
     [](const Call& call) { return Val::integer(prefix_of(call[0])); }},
    {".masked", "cidr", "cidr",
     [](const Call& call) {
       return call.string(masked(ip_of(call[0]), prefix_of(call[0])) + call.text(0).back(),
                          Kind::kCidr);
     }},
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

std::string address_text(Val address) {
  char text[INET6_ADDRSTRLEN];
  inet_ntop(ip_of(address).size() == 4 ? AF_INET : AF_INET6, address.as_text().begin(), text,
            sizeof text);
  return address.is(Kind::kIp) ? text : fmt::format("{}/{}", text, prefix_of(address));
}

std::span<const FunctionSpec> network_functions() { return kFunctions; }

}  // namespace usher::cel
