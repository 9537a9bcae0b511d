#pragma once
#include <string>
#include <string_view>

#include "engine/kube/kinds.h"
#include "engine/value/value.h"

// The fields that every Kubernetes object has. Each is empty or null when absent.
namespace usher::kube {

inline std::string_view name_of(Value object) { return object["metadata"]["name"].as_string(); }
inline std::string_view uid_of(Value object) { return object["metadata"]["uid"].as_string(); }
inline std::string_view namespace_of(Value object) {
  return object["metadata"]["namespace"].as_string();
}
inline Value labels_of(Value object) { return object["metadata"]["labels"]; }
inline Value annotations_of(Value object) { return object["metadata"]["annotations"]; }
inline GroupVersionKind gvk_of(Value object) {
  return GroupVersionKind::of(object["apiVersion"].as_string(), object["kind"].as_string());
}

// Names one object.
struct ObjectRef {
  std::string api_version;
  std::string kind;
  std::string ns;  // empty for a cluster-scoped object
  std::string name;

  static ObjectRef of(Value object) {
    return {std::string(object["apiVersion"].as_string()), std::string(object["kind"].as_string()),
            std::string(namespace_of(object)), std::string(name_of(object))};
  }
  auto operator<=>(const ObjectRef&) const = default;
};

}  // namespace usher::kube
