#pragma once
#include <string>
#include <string_view>

// Text from a resource or a policy, made harmless for where it is shown.
namespace usher::cli {

// One line of valid UTF-8, in which nothing moves a terminal's cursor or turns the text around.
std::string for_terminal(std::string_view text);
// For an XML element or a quoted attribute.
std::string for_xml(std::string_view text);
// A code span for a cell of a Markdown table: no markup, link or mention in it takes effect.
std::string markdown_code(std::string_view text);

}  // namespace usher::cli
