#pragma once
#include <string>

#include "cluster/client/api.h"

namespace usher::cluster {

// One thing that somebody may or may not do.
struct Access {
  std::string verb;
  Resource resource;
  std::string ns;    // empty for every namespace
  std::string name;  // empty for every object

  // As in `create apps/v1 deployments in namespace "shop"`.
  std::string describe() const;
};

// Whether this client may.
[[nodiscard]] ApiResult<bool> can_i(const Api& api, const Access& access);
// Whether the user of an admission request, {username, groups, uid, extra}, may.
[[nodiscard]] ApiResult<bool> can_user(const Api& api, Value user_info, const Access& access);
// The name by which the API server knows this client.
[[nodiscard]] ApiResult<std::string> who_am_i(const Api& api);

}  // namespace usher::cluster
