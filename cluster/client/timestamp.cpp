#include "cluster/client/timestamp.h"

#include <ctime>

#include <fmt/core.h>
#include <re2/re2.h>

namespace usher::cluster {
namespace {

using std::chrono::system_clock;

std::string to_the_second(system_clock::time_point time) {
  const std::time_t seconds = system_clock::to_time_t(time);
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}", parts.tm_year + 1900, parts.tm_mon + 1,
                     parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec);
}

}  // namespace

std::string format_time(system_clock::time_point time) { return to_the_second(time) + "Z"; }

std::string format_micro_time(system_clock::time_point time) {
  const auto micros = std::chrono::floor<std::chrono::microseconds>(time.time_since_epoch());
  return fmt::format("{}.{:06}Z", to_the_second(time), micros.count() % 1'000'000);
}

std::optional<system_clock::time_point> parse_time(std::string_view text) {
  using namespace std::chrono;
  static const RE2 pattern(
      R"((\d{4})-(\d\d)-(\d\d)T([01]\d|2[0-3]):([0-5]\d):([0-5]\d)(?:\.(\d+))?(Z|[+-]\d\d:\d\d))");
  int y = 0;
  unsigned m = 0;
  unsigned d = 0;
  int hour = 0;
  int minute = 0;
  int second = 0;
  std::string fraction;
  std::string zone;
  if (!RE2::FullMatch(text, pattern, &y, &m, &d, &hour, &minute, &second, &fraction, &zone)) {
    return std::nullopt;
  }
  const year_month_day date{year(y), month(m), day(d)};
  if (!date.ok()) return std::nullopt;
  // The clock counts nanoseconds in 64 bits, and callers add to what they get.
  if (y < 1900) return sys_days(year(1900) / January / 1);
  if (y > 2200) return sys_days(year(2201) / January / 1);
  fraction.resize(9, '0');
  system_clock::time_point time = sys_days(date) + hours(hour) + minutes(minute) + seconds(second) +
                                  nanoseconds(std::stol(fraction));
  if (zone != "Z") {
    const auto offset = hours(std::stoi(zone.substr(1))) + minutes(std::stoi(zone.substr(4)));
    time -= zone[0] == '+' ? offset : -offset;
  }
  return time;
}

}  // namespace usher::cluster
