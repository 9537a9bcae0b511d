#pragma once
#include <chrono>
#include <string>
#include <vector>

namespace usher::cluster {

// What the operator chooses about reports and their Events.
struct ReportOptions {
  bool disabled = false;  // Events at admission go on
  // Between whole passes, which catch changes in what rules look up.
  std::chrono::nanoseconds scan_interval = std::chrono::hours(1);
  int writes_per_second = 50;
  std::vector<std::string> omitted_events;  // by reason
};

}  // namespace usher::cluster
