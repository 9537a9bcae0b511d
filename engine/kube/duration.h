#pragma once
#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace usher::kube {

// Durations as Go writes them: "1h30m", "-1.5s", "0".
std::optional<std::chrono::nanoseconds> parse_duration(std::string_view text);
std::string format_duration(std::chrono::nanoseconds duration);

}  // namespace usher::kube
