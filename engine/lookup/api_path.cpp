#include "engine/lookup/api_path.h"

#include <charconv>
#include <span>

#include "engine/value/text.h"

namespace usher {
namespace {

std::string percent_decoded(std::string_view text) {
  std::string out;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view digits = text.substr(at + 1, 2);
    unsigned char byte = 0;
    if (text[at] == '%' && digits.size() == 2 &&
        std::from_chars(digits.begin(), digits.end(), byte, 16).ptr == digits.end()) {
      out += static_cast<char>(byte);
      at += 2;
    } else {
      out += text[at];
    }
  }
  return out;
}

}  // namespace

std::optional<ApiPath> ApiPath::parse(std::string_view url_path) {
  const std::size_t question = url_path.find('?');
  std::vector<std::string> steps;
  for (const std::string_view step : split(url_path.substr(0, question), '/')) {
    if (step.empty()) continue;
    const std::string& decoded = steps.emplace_back(percent_decoded(step));
    if (decoded == "." || decoded == ".." || contains(decoded, "/")) return std::nullopt;
  }

  ApiPath path;
  std::span<const std::string> rest(steps);
  if (rest.size() >= 4 && rest[0] == "apis") {
    path.group = rest[1];
    rest = rest.subspan(1);
  } else if (rest.size() < 3 || rest[0] != "api") {
    return std::nullopt;
  }
  path.version = rest[1];
  rest = rest.subspan(2);
  const bool names_namespace = rest.size() >= 3 && rest[0] == "namespaces";
  if (names_namespace && rest[2] != "status" && rest[2] != "finalize") {
    path.ns = rest[1];
    rest = rest.subspan(2);
  }
  path.plural = rest[0];
  if (rest.size() > 1) path.name = rest[1];
  if (rest.size() > 2) path.subresource = join(rest.subspan(2), "/");

  if (question == std::string_view::npos) return path;
  for (const std::string_view pair : split(url_path.substr(question + 1), '&')) {
    const std::size_t equals = pair.find('=');
    if (equals == std::string_view::npos) continue;
    path.query.emplace_back(percent_decoded(pair.substr(0, equals)),
                            percent_decoded(replace_all(pair.substr(equals + 1), "+", " ")));
  }
  return path;
}

std::string_view ApiPath::parameter(std::string_view key) const {
  for (const auto& [name, value] : query) {
    if (name == key) return value;
  }
  return {};
}

}  // namespace usher
