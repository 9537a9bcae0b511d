#include "cluster/client/access.h"

#include <fmt/core.h>

#include "engine/value/build.h"

namespace usher::cluster {
namespace {

Value attributes(const Access& access, Arena& arena) {
  const Resource& resource = access.resource;
  return make_object({{"verb", Value::string(access.verb)},
                      {"group", Value::string(resource.group)},
                      {"version", Value::string(resource.version)},
                      {"resource", Value::string(resource.plural)},
                      {"subresource", Value::string(resource.subresource)},
                      {"namespace", resource.namespaced ? Value::string(access.ns) : Value()},
                      {"name", Value::string(access.name)}},
                     arena);
}

ApiResult<bool> review(const Api& api, std::string kind, std::string plural, Value spec,
                       Arena& arena) {
  USHER_TRY(const Document answer, api.create(cluster_resource("authorization.k8s.io/v1",
                                                               std::move(kind), std::move(plural)),
                                              make_object({{"spec", spec}}, arena)));
  return answer["status"]["allowed"].as_bool();
}

}  // namespace

std::string Access::describe() const {
  std::string text = fmt::format("{} {} {}", verb, resource.gvk().api_version(), resource.plural);
  if (!resource.subresource.empty()) text += "/" + resource.subresource;
  if (!name.empty()) text += fmt::format(" \"{}\"", name);
  if (resource.namespaced && !ns.empty()) text += fmt::format(" in namespace \"{}\"", ns);
  return text;
}

ApiResult<bool> can_i(const Api& api, const Access& access) {
  Arena arena;
  return review(api, "SelfSubjectAccessReview", "selfsubjectaccessreviews",
                make_object({{"resourceAttributes", attributes(access, arena)}}, arena), arena);
}

ApiResult<bool> can_user(const Api& api, Value user_info, const Access& access) {
  Arena arena;
  return review(api, "SubjectAccessReview", "subjectaccessreviews",
                make_object({{"resourceAttributes", attributes(access, arena)},
                             {"user", user_info["username"]},
                             {"groups", user_info["groups"]},
                             {"uid", user_info["uid"]},
                             {"extra", user_info["extra"]}},
                            arena),
                arena);
}

ApiResult<std::string> who_am_i(const Api& api) {
  USHER_TRY(const Document answer,
            api.create(cluster_resource("authentication.k8s.io/v1", "SelfSubjectReview",
                                        "selfsubjectreviews"),
                       Value::object()));
  return std::string(answer["status"]["userInfo"]["username"].as_string());
}

}  // namespace usher::cluster
