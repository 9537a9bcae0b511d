// The cluster of a sample: every lookup finds what the sample has for that resource.
#pragma once

#include "engine/lookup/lookup.h"

namespace usher::convert {

class MadeCluster final : public LookupWrapper {
 public:
  // `world` is {namespaceLabels, PLURAL: object}. It borrows both.
  MadeCluster(Value world, std::span<const kube::ApiResource> known)
      : LookupWrapper(no_cluster()), world_(world), known_(known) {}

  std::vector<kube::ApiResource> resources(const kube::KindSelector& selector) const override;
  std::optional<kube::ApiResource> resource_named(std::string_view group, std::string_view version,
                                                  std::string_view plural) const override;
  Result<UserRoles> roles_of(Value user_info) const override;
  Result<Value> namespace_labels(std::string_view name, Arena& arena) const override;
  Result<Value> namespace_object(std::string_view name, Arena& arena) const override;
  Result<Value> get(const kube::ObjectRef& ref, std::string_view subresource,
                    Arena& arena) const override;
  Result<std::vector<Value>> list(const ListQuery& query, Arena& arena) const override;
  Result<Value> call(const ApiCall& call, Arena& arena) const override;

 private:
  Value found(const kube::ApiResource& resource, std::string_view ns, std::string_view name,
              Arena& arena) const;

  Value world_;
  std::span<const kube::ApiResource> known_;
};

}  // namespace usher::convert
