#pragma once
#include <chrono>
#include <map>
#include <optional>
#include <string>

#include "cluster/client/api.h"
#include "engine/jmespath/query.h"
#include "engine/lookup/lookup.h"
#include "engine/value/node.h"

namespace usher::cluster {

// A compiled GlobalContextEntry. It has either `watched` or `call`.
struct GlobalEntrySpec {
  [[nodiscard]] static Result<GlobalEntrySpec> compile(const Node& document);
  static Resource resource();

  struct Watched {
    std::string group;
    std::string version;
    std::string plural;
    std::string ns;
  };
  std::optional<Watched> watched;
  std::optional<ApiCall> call;
  std::chrono::nanoseconds refresh_interval = std::chrono::minutes(10);
  std::int64_t attempts = 3;
  std::map<std::string, jmespath::Query, std::less<>> projections;
  std::vector<Diagnostic> warnings;
};

}  // namespace usher::cluster
