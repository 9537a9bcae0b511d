#include "engine/lookup/lookup.h"

namespace usher {
namespace {

tl::unexpected<Diagnostic> no_cluster() {
  return fail("there is no cluster to ask", Cause::kUnavailable);
}

}  // namespace

std::vector<kube::ApiResource> Lookup::resources(const kube::KindSelector& selector) const {
  std::vector<kube::ApiResource> found;
  for (const kube::ApiResource& resource : kube::builtin_resources()) {
    if (selector.matches(resource.gvk(), resource.subresource)) found.push_back(resource);
  }
  return found;
}

std::optional<kube::ApiResource> Lookup::resource_named(std::string_view group,
                                                        std::string_view version,
                                                        std::string_view plural) const {
  for (const kube::ApiResource& resource : kube::builtin_resources()) {
    if (resource.plural == plural && resource.group == group && resource.version == version &&
        resource.subresource.empty()) {
      return resource;
    }
  }
  return std::nullopt;
}

Result<UserRoles> Lookup::roles_of(Value) const { return no_cluster(); }

Result<Value> Lookup::namespace_labels(std::string_view, Arena&) const { return no_cluster(); }

Result<Value> Lookup::namespace_object(std::string_view, Arena&) const { return no_cluster(); }

Result<Value> Lookup::image_metadata(std::string_view, Arena&) const {
  return fail("usher reads no image registry", Cause::kUnsupported);
}

Result<Value> Lookup::get(const kube::ObjectRef&, std::string_view, Arena&) const {
  return no_cluster();
}

Result<std::vector<Value>> Lookup::list(const ListQuery&, Arena&) const { return no_cluster(); }

Result<Value> Lookup::call(const ApiCall&, Arena&) const { return no_cluster(); }

Result<Value> Lookup::global_entry(std::string_view, Arena&) const { return no_cluster(); }

}  // namespace usher
