#pragma once
#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace usher::cluster {

// "2024-05-01T10:00:00Z", as in a condition.
std::string format_time(std::chrono::system_clock::time_point time);
// "2024-05-01T10:00:00.000000Z", as in a Lease.
std::string format_micro_time(std::chrono::system_clock::time_point time);
// RFC 3339, with any fraction and offset. A time outside the years 1900 to 2200 is read as the
// nearer end of them, so that adding years to it, or taking the present from it, cannot overflow.
std::optional<std::chrono::system_clock::time_point> parse_time(std::string_view text);

}  // namespace usher::cluster
