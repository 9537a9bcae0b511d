#include "engine/lint/report.h"

#include <fmt/core.h>

namespace usher::lint {

Span Report::value(const Node& node) const {
  if (node.value().is_string()) return part(node.snippet(), 0, node.value().size());
  return {node.where(), node.value().is_scalar() ? source_.spelling(node).size() : 0};
}

Span Report::part(const Snippet& text, std::size_t offset, std::size_t size) const {
  return {source_.locate(text, offset), width_of(std::string_view(text.text).substr(offset, size))};
}

void Report::add(Code code, Span span, std::string message, std::string fix) {
  findings_.push_back({code, info_of(code).severity, std::move(span.where), std::move(message),
                       std::move(fix), span.width});
}

void Report::doubt(Code code, Span span, std::string message, std::string fix) {
  add(code, std::move(span), std::move(message), std::move(fix));
  findings_.back().severity = Severity::kWarning;
}

std::string in_words(const std::vector<std::string>& names, std::string_view last_joint) {
  std::string out;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (i > 0) out += i + 1 == names.size() ? fmt::format(" {} ", last_joint) : ", ";
    out += names[i];
  }
  return out;
}

}  // namespace usher::lint
