#include "engine/kube/names.h"

#include <algorithm>

#include "engine/kube/scan.h"
#include "engine/value/text.h"

namespace usher::kube {
namespace {

bool is_word(std::string_view text, bool (*at_ends)(char), std::string_view also_inside) {
  return !text.empty() && at_ends(text.front()) && at_ends(text.back()) &&
         std::ranges::all_of(text,
                             [&](char c) { return at_ends(c) || contains(also_inside, {&c, 1}); });
}

bool is_dns_word(std::string_view text) { return is_word(text, is_lower_alnum, "-"); }

}  // namespace

bool is_dns_label(std::string_view text) { return text.size() <= 63 && is_dns_word(text); }

bool is_dns_subdomain(std::string_view text) {
  return text.size() <= 253 && std::ranges::all_of(split(text, '.'), is_dns_word);
}

bool is_label_key(std::string_view text) {
  if (const std::size_t slash = text.find('/'); slash != std::string_view::npos) {
    if (!is_dns_subdomain(text.substr(0, slash))) return false;
    text.remove_prefix(slash + 1);
  }
  return !text.empty() && is_label_value(text);
}

bool is_label_value(std::string_view text) {
  return text.empty() || (text.size() <= 63 && is_word(text, is_alnum, "-_."));
}

}  // namespace usher::kube
