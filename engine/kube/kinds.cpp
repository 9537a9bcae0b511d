#include "engine/kube/kinds.h"

#include "engine/kube/scan.h"
#include "engine/kube/wildcard.h"
#include "engine/value/text.h"

namespace usher::kube {
namespace {

// "*", "v1" or "v2beta3".
bool is_version(std::string_view text) {
  if (text == "*") return true;
  if (!take(text, 'v') || take_while(text, is_digit).empty()) return false;
  const std::string_view stage = take_while(text, [](char c) { return !is_digit(c); });
  return stage.empty() || ((stage == "alpha" || stage == "beta") && is_number(text));
}

}  // namespace

GroupVersionKind GroupVersionKind::of(std::string_view api_version, std::string_view kind) {
  const std::size_t slash = api_version.find('/');
  if (slash == std::string_view::npos) return {"", api_version, kind};
  return {api_version.substr(0, slash), api_version.substr(slash + 1), kind};
}

std::string GroupVersionKind::api_version() const {
  return group.empty() ? std::string(version) : std::string(group) + "/" + std::string(version);
}

KindSelector KindSelector::parse(std::string_view text) {
  std::vector<std::string> parts;
  const std::vector<std::string_view> segments = split(text, '/');
  parts.assign(segments.begin(), segments.end() - 1);
  for (const std::string_view part : split(segments.back(), '.')) parts.emplace_back(part);

  switch (parts.size()) {
    case 1:
      return {"*", "*", parts[0], ""};
    case 2: {
      // After "*", only the case tells the subresource of "*/status" from the kind of "*/Pod".
      const bool any_kind = parts[0] == "*" && to_lower(parts[1]) == parts[1];
      if (!any_kind && is_version(parts[0])) return {"*", parts[0], parts[1], ""};
      return {"*", "*", parts[0], parts[1]};
    }
    case 3:
      if (is_version(parts[0])) return {"*", parts[0], parts[1], parts[2]};
      return {parts[0], parts[1], parts[2], ""};
    case 4:
      return {parts[0], parts[1], parts[2], parts[3]};
    default:
      return {};
  }
}

bool KindSelector::matches(GroupVersionKind other, std::string_view other_subresource) const {
  // Every rule asks this of every request, and most parts are "*" or empty.
  const auto fits = [](std::string_view part, std::string_view text) {
    if (part.empty()) return text.empty();
    if (part[0] != '*' && part[0] != '?' && !text.starts_with(part[0])) return false;
    return part == "*" || part == text || wildcard_match(part, text);
  };
  return fits(kind, other.kind) && fits(subresource, other_subresource) &&
         fits(group, other.group) && fits(version, other.version);
}

std::vector<ApiResource> resources_of(const KindSelector& selector,
                                      std::span<const ApiResource> served) {
  std::vector<ApiResource> found;
  for (const ApiResource& each : served) {
    if (selector.matches(each.gvk(), each.subresource)) found.push_back(each);
  }
  if (!found.empty() || !selector.subresource.empty()) return found;
  for (const ApiResource& each : served) {
    const auto payload = GroupVersionKind::of(each.payload_api_version, each.payload_kind);
    if (!each.subresource.empty() && selector.matches(payload, "")) found.push_back(each);
  }
  return found;
}

}  // namespace usher::kube
