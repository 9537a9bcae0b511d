#pragma once
#include <string>

#include <nlohmann/json.hpp>

#include "engine/value/document.h"
#include "engine/value/json.h"

// What plan.cpp and merge.cpp share. No other file should pay for this header.
namespace usher::cluster::json_form {

using Json = nlohmann::json;

inline constexpr const char* kNameLabel = "kubernetes.io/metadata.name";
// The labels and annotations that the settings added, to be removed when they no longer do.
inline constexpr const char* kAddedAnnotation = "usher/added";

inline Json json_of(Value value) { return Json::parse(to_json(value)); }

// Json::dump() throws at bytes that are not UTF-8, which a flag may hold.
inline std::string dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

inline Document document_of(const Json& json) {
  Arena arena;
  return Document::copy_of(parse_json(dump(json), arena).value());
}

}  // namespace usher::cluster::json_form
