#pragma once
#include <memory>

#include "engine/lookup/lookup.h"

namespace usher::webhook {

// The Lookup of one review, which decides for each policy in turn how long its calls may take.
class ReviewLookup final : public Lookup {
 public:
  explicit ReviewLookup(const Lookup& base) : base_(base) {}

  // Calls that may wait go to `bounded`, or with null to the base.
  void call_through(std::unique_ptr<Lookup> bounded) {
    bounded_ = std::move(bounded);
    refusing_ = false;
  }
  // Calls that may wait fail at once.
  void refuse_calls() { refusing_ = true; }

  std::vector<kube::ApiResource> resources(const kube::KindSelector& selector) const override {
    return base_.resources(selector);
  }
  std::optional<kube::ApiResource> resource_named(std::string_view group, std::string_view version,
                                                  std::string_view plural) const override {
    return base_.resource_named(group, version, plural);
  }
  Result<UserRoles> roles_of(Value user_info) const override { return base_.roles_of(user_info); }
  Result<Value> namespace_labels(std::string_view name, Arena& arena) const override {
    return base_.namespace_labels(name, arena);
  }
  Result<Value> namespace_object(std::string_view name, Arena& arena) const override {
    return base_.namespace_object(name, arena);
  }
  Result<Value> global_entry(std::string_view name, Arena& arena) const override {
    return base_.global_entry(name, arena);
  }

  Result<Value> get(const kube::ObjectRef& ref, std::string_view subresource,
                    Arena& arena) const override {
    return refusing_ ? refusal() : caller().get(ref, subresource, arena);
  }
  Result<std::vector<Value>> list(const ListQuery& query, Arena& arena) const override {
    return refusing_ ? refusal() : caller().list(query, arena);
  }
  Result<Value> call(const ApiCall& call, Arena& arena) const override {
    return refusing_ ? refusal() : caller().call(call, arena);
  }

 private:
  static tl::unexpected<Diagnostic> refusal() {
    return fail("too many requests are waiting for this policy's calls");
  }
  const Lookup& caller() const { return bounded_ ? *bounded_ : base_; }

  const Lookup& base_;
  std::unique_ptr<Lookup> bounded_;
  bool refusing_ = false;
};

}  // namespace usher::webhook
