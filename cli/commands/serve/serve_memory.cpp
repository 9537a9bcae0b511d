#include "cli/commands/serve/serve_memory.h"

#include <algorithm>
#include <fstream>

#include <malloc.h>
#include <unistd.h>

#include "engine/value/arena.h"
#include "engine/value/text.h"
#include "telemetry/log.h"

namespace usher::cli {
namespace {

// The chart's limit.
constexpr std::size_t kMemoryWithoutLimit = std::size_t{1} << 30;
// Cgroup v1 writes "no limit" as a number near 2^63.
constexpr std::size_t kLargestRealLimit = std::size_t{1} << 60;
constexpr std::ptrdiff_t kWorthTrimming = std::ptrdiff_t{32} << 20;

std::ptrdiff_t unaccounted_bytes() {
  std::ptrdiff_t mapped = 0;
  std::ptrdiff_t resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  return resident * sysconf(_SC_PAGESIZE) -
         static_cast<std::ptrdiff_t>(MemoryBudget::process().used());
}

}  // namespace

std::optional<std::size_t> cgroup_memory_limit(const std::string& root) {
  std::size_t lowest = kLargestRealLimit;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    const bool v2 = controllers.empty();
    if (!v2 && !contains("," + controllers + ",", ",memory,")) continue;
    const std::string mount = root + (v2 ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory");
    // A container may be told its path on the host, and have that group mounted as the top.
    for (;; path.resize(path.rfind('/'))) {
      std::ifstream file(mount + path + (v2 ? "/memory.max" : "/memory.limit_in_bytes"));
      if (std::size_t limit = 0; file >> limit) lowest = std::min(lowest, limit);
      if (!contains(path, "/")) break;
    }
  }
  return lowest < kLargestRealLimit ? std::optional(lowest) : std::nullopt;
}

void tune_allocator() {
#ifdef __GLIBC__
  // Left alone, glibc raises both thresholds to tens of MiB.
  mallopt(M_MMAP_THRESHOLD, static_cast<int>(Arena::kLargeBlock));
  mallopt(M_TRIM_THRESHOLD, static_cast<int>(4 * Arena::kLargeBlock));
  // Each heap keeps its own peak, so with several, memory creeps up as work moves between threads.
  // Reviews seldom wait for the one lock: they take their memory from an Arena.
  mallopt(M_ARENA_MAX, 1);
#endif
}

void limit_memory(std::optional<std::size_t> limit) {
  const std::optional<std::size_t> of_cgroup = cgroup_memory_limit();
  const std::size_t bytes = limit.value_or(of_cgroup.value_or(kMemoryWithoutLimit));
  // The rest is for code, stacks, connections, indexes and the allocator's own waste.
  MemoryBudget::process().set_limit(bytes / 4 * 3);
  log::info("limiting memory", {{"bytes", std::to_string(bytes)},
                                {"from", limit       ? "--memory-limit"
                                         : of_cgroup ? "the cgroup"
                                                     : "the default"}});
}

void HeapTrimmer::tick() {
  const std::ptrdiff_t unaccounted = unaccounted_bytes();
  least_unaccounted_ = std::min(least_unaccounted_, unaccounted);
  if (unaccounted - least_unaccounted_ < kWorthTrimming) return;
#ifdef __GLIBC__
  malloc_trim(0);
#endif
  least_unaccounted_ = unaccounted_bytes();
}

}  // namespace usher::cli
