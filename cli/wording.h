#pragma once
#include <cstddef>
#include <string>
#include <string_view>

#include <fmt/core.h>

#include "engine/validate/violation.h"

// Phrases that several commands print.
namespace usher::cli {

// "1 policy", "2 policies"
inline std::string counted(std::size_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

// "/spec/replicas: expected 2, found 1"
inline std::string mismatch_text(const validate::Violation& violation) {
  return fmt::format("{}{}expected {}, found {}", violation.path,
                     violation.path.empty() ? "" : ": ", violation.expected, violation.actual);
}

}  // namespace usher::cli
