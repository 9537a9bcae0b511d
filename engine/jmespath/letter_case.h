#pragma once
#include <string>
#include <string_view>

namespace usher::jmespath {

// For the Latin, Greek, Cyrillic and Armenian alphabets, whatever the machine's locale.
std::string to_upper_case(std::string_view text);
std::string to_lower_case(std::string_view text);

}  // namespace usher::jmespath
