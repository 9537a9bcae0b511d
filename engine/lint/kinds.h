#pragma once
#include <deque>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/lint/type.h"
#include "engine/value/document.h"

namespace usher::lint {

// The kinds that policies are checked against: the built-in ones, Kyverno's, and those of CRDs. For
// one thread at a time. The Types that it gives live as long as it does.
class Kinds {
 public:
  // Gives the CustomResourceDefinition of a resource, or null.
  using FetchDefinition = std::function<Document(const kube::ApiResource&)>;

  Kinds();
  Kinds(const Kinds&) = delete;
  Kinds& operator=(const Kinds&) = delete;

  // A CustomResourceDefinition. It wins over what a cluster has under the same name.
  void define(const Document& definition);
  // Adds all that a cluster serves, so that any other kind is known not to exist. A definition is
  // fetched when a policy names its kind.
  void add_cluster(std::span<const kube::ApiResource> served, FetchDefinition fetch);
  bool has_cluster() const { return static_cast<bool>(fetch_); }

  // Resources and subresources, preferred versions first.
  const std::vector<kube::ApiResource>& resources() const { return resources_; }
  std::vector<kube::ApiResource> matching(const kube::KindSelector& selector) const;
  // Of the objects in requests for these kinds. Of a kind without a schema, only the metadata is
  // known.
  Type type_of(std::span<const kube::KindSelector> selectors);
  // Whether the API server gives this field of a struct a value before any webhook is called.
  bool is_defaulted(const Type& owner, std::string_view field) const;
  // The kinds that type_of() was asked about and had no schema for.
  const std::set<std::string>& unchecked() const { return unchecked_; }

  // Keeps a schema or a name as long as this object.
  const kube::Schema* keep(kube::Schema schema) {
    return &schemas_.emplace_back(std::move(schema));
  }
  std::string_view keep(std::string name) { return *names_.insert(std::move(name)).first; }

 private:
  void add(const kube::ApiResource& resource);
  Type::Option option_of(const kube::ApiResource& resource);
  const kube::Schema* translate(Value schema, bool is_resource);

  std::vector<kube::ApiResource> resources_;
  FetchDefinition fetch_;
  std::map<std::string, Document> definitions_;        // by name; null when there is none
  std::map<std::string, const kube::Schema*> custom_;  // by apiVersion and kind
  std::set<std::pair<const kube::Schema*, std::string_view>> defaulted_;
  std::set<std::string> unchecked_;
  std::deque<kube::Schema> schemas_;
  std::set<std::string> names_;
  const kube::Schema* any_object_ = nullptr;
};

}  // namespace usher::lint
