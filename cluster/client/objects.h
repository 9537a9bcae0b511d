#pragma once
#include <string>
#include <string_view>
#include <vector>

#include "engine/value/build.h"

// Reading objects as an API server stores them.
namespace usher::cluster {

// A copy that outlives the object. Empty for anything but a string.
inline std::string text_of(Value value) { return std::string(value.as_string()); }

inline std::vector<std::string> texts_of(Value list) {
  std::vector<std::string> texts;
  texts.reserve(list.items().size());
  for (const Value item : list.items()) texts.push_back(text_of(item));
  return texts;
}

inline std::string_view resource_version_of(Value object) {
  return object["metadata"]["resourceVersion"].as_string();
}

// Whether it has been deleted, and waits for finalizers or a grace period.
inline bool is_terminating(Value object) {
  return object["metadata"]["deletionTimestamp"].is_string();
}

inline Value without_managed_fields(Value object, Arena& arena) {
  return with(object, "metadata", without(object["metadata"], "managedFields", arena), arena);
}

}  // namespace usher::cluster
