#pragma once
#include <functional>
#include <string>

#include "cluster/client/api.h"
#include "cluster/controllers/generator/failure.h"
#include "cluster/controllers/generator/stamp.h"

namespace usher::cluster::generator {

// What is known of one run of a rule on one subresource. A scale can hold no stamp, and another
// subresource loses it to the next writer of the same field, so this is kept in a Lease.
struct JournalEntry {
  const Api& api;
  std::string ns;  // usher's own
  Stamp stamp;
  std::string trigger;  // its key
  Value target;         // as it was just read
  // Of a stamp's work, or a trigger's key. Entries for which neither is unfinished are dropped.
  std::function<bool(const std::string& work)> is_unfinished;

  // Calls `write`, unless this leader or an earlier one has made that write.
  [[nodiscard]] Attempt<> write_once(const std::function<Attempt<>()>& write) const;
};

}  // namespace usher::cluster::generator
