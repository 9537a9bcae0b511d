#pragma once
#include <string>
#include <string_view>
#include <vector>

#include "engine/kube/request.h"
#include "engine/value/arena.h"

namespace usher::webhook {

// Reads AdmissionReviews. A request lives in the arena.
class ReviewReader {
 public:
  [[nodiscard]] Result<kube::Request> read(std::string_view body, Arena& arena);

  // An object's managedFields take nearly half the time of parsing it, and few rules read them.
  // This may leave them null, and unchecked. `body` must last until `complete`, which fills them
  // in.
  [[nodiscard]] Result<kube::Request> skim(std::string_view body, Arena& arena);
  [[nodiscard]] Result<kube::Request> complete(const kube::Request& skimmed, Arena& arena) const;

 private:
  // False unless each member called managedFields is now null in `rest_`.
  bool cut(std::string_view body);

  std::string rest_;
  std::vector<std::string_view> left_out_;
};

}  // namespace usher::webhook
