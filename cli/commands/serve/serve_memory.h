#pragma once
#include <cstddef>
#include <optional>
#include <string>

namespace usher::cli {

// The lowest memory limit of this process's cgroup and those above it, in v2 or v1. `root` goes
// before each path that is read.
std::optional<std::size_t> cgroup_memory_limit(const std::string& root = "");

// Has the allocator keep one heap, and return large blocks at once. Call it before any thread
// starts, the log's too.
void tune_allocator();

// Sizes the process's MemoryBudget to stay under `limit`, or without one under the cgroup's, or
// else 1 GiB. Call it before any work starts.
void limit_memory(std::optional<std::size_t> limit);

// Hands back to the system the small blocks that were freed, once they add up.
class HeapTrimmer {
 public:
  // Call it about once a second.
  void tick();

 private:
  std::ptrdiff_t least_unaccounted_ = 0;  // since the last trim
};

}  // namespace usher::cli
