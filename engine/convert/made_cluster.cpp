#include "engine/convert/made_cluster.h"

#include <algorithm>

#include <fmt/core.h>

#include "engine/kube/object.h"
#include "engine/lookup/api_path.h"
#include "engine/value/build.h"

namespace usher::convert {

std::vector<kube::ApiResource> MadeCluster::resources(const kube::KindSelector& selector) const {
  return resources_of(selector, known_);
}

std::optional<kube::ApiResource> MadeCluster::resource_named(std::string_view group,
                                                             std::string_view version,
                                                             std::string_view plural) const {
  for (const kube::ApiResource& each : known_) {
    if (each.group != group || each.plural != plural || !each.subresource.empty()) continue;
    kube::ApiResource resource = each;
    resource.version = version;
    return resource;
  }
  return std::nullopt;
}

Result<UserRoles> MadeCluster::roles_of(Value user_info) const {
  UserRoles held;
  for (const std::string_view plural : {"rolebindings", "clusterrolebindings"}) {
    const Value binding = world_[plural], role = binding["roleRef"];
    const std::string_view ns = kube::namespace_of(binding);
    const auto is_user = [&](Value subject) {
      const std::string_view kind = subject["kind"].as_string(), name = subject["name"].as_string();
      const std::string_view own = subject["namespace"].as_string();
      if (kind == "Group")
        return std::ranges::count(user_info["groups"].items(), Value::string(name)) > 0;
      const std::string account =
          fmt::format("system:serviceaccount:{}:{}", own.empty() ? ns : own, name);
      return user_info["username"].as_string() == (kind == "ServiceAccount" ? account : name);
    };
    if (std::ranges::none_of(binding["subjects"].items(), is_user)) continue;
    if (role["kind"].as_string() == "ClusterRole")
      held.cluster_roles.emplace_back(role["name"].as_string());
    if (role["kind"].as_string() == "Role" && plural == "rolebindings")
      held.roles.push_back(fmt::format("{}:{}", ns, role["name"].as_string()));
  }
  return held;
}

Result<Value> MadeCluster::namespace_labels(std::string_view name, Arena& arena) const {
  if (name.empty()) return Value();
  return with(world_["namespaceLabels"], kube::kNameLabel, make_string(name, arena), arena);
}

Result<Value> MadeCluster::namespace_object(std::string_view name, Arena& arena) const {
  const Value metadata = make_object(
      {{"name", make_string(name, arena)}, {"labels", *namespace_labels(name, arena)}}, arena);
  return make_object({{"metadata", metadata}}, arena);
}

// It has the name that was asked for, so that asking for another shows.
Value MadeCluster::found(const kube::ApiResource& resource, std::string_view ns,
                         std::string_view name, Arena& arena) const {
  Value object = with(world_[resource.plural], "apiVersion",
                      make_string(resource.gvk().api_version(), arena), arena);
  object = with(object, "kind", make_string(resource.kind, arena), arena);
  if (!name.empty() || kube::name_of(object).empty())
    object = with_path(object, {"metadata", "name"}, make_string(name.empty() ? "a" : name, arena),
                       arena);
  return ns.empty() ? object
                    : with_path(object, {"metadata", "namespace"}, make_string(ns, arena), arena);
}

Result<Value> MadeCluster::get(const kube::ObjectRef& ref, std::string_view /*subresource*/,
                               Arena& arena) const {
  const auto type = kube::GroupVersionKind::of(ref.api_version, ref.kind);
  const auto all = resources({std::string(type.group), "*", ref.kind, ""});
  if (all.empty() || ref.name.empty()) return fail("there is no such object", Cause::kNotFound);
  return found(*resource_named(type.group, type.version, all.front().plural), ref.ns, ref.name,
               arena);
}

Result<std::vector<Value>> MadeCluster::list(const ListQuery& query, Arena& arena) const {
  const Value object = found(query.resource, query.ns, "", arena);
  return query.selector.matches(kube::labels_of(object)) ? std::vector{object}
                                                         : std::vector<Value>();
}

Result<Value> MadeCluster::call(const ApiCall& call, Arena& arena) const {
  const auto path = ApiPath::parse(call.url_path);
  const auto resource =
      path ? resource_named(path->group, path->version, path->plural) : std::nullopt;
  if (!resource) return fail("there is no such resource", Cause::kNotFound);
  const Value object = found(*resource, path->ns, path->name, arena);
  return path->name.empty() ? make_object({{"items", make_array({object}, arena)}}, arena) : object;
}

}  // namespace usher::convert
