#pragma once
#include <cstdint>
#include <span>

#include "engine/model/inputs.h"
#include "engine/model/policy.h"

namespace usher {

// Many validate rules of one format compiled as one, so that what they share is evaluated once. It
// settles only a rule that plainly passes or does not match. Any other is left to its Program,
// which alone words a result. Immutable; any thread may use it.
class Screen {
 public:
  enum class Verdict : std::uint8_t { kOpen, kNoResult, kPass };
  // A rule of a cluster-wide policy. It must outlive the screen, as must its exceptions.
  struct Member {
    const Rule* rule = nullptr;
    Exceptions exceptions;
    std::uint32_t slot = 0;  // of its verdict
  };

  virtual ~Screen() = default;
  // Settles what it can of the verdicts that are open, for a request that writes a whole object. It
  // does not block. After BudgetExceeded, what it has settled stands.
  virtual void run(Inputs& inputs, std::span<Verdict> verdicts) const = 0;
};

}  // namespace usher
