#pragma once
#include <string_view>

#include "engine/value/value.h"

namespace usher::generate {

// One object that a generate rule asks for. It has apiVersion, kind, name and namespace, and none
// of the labels that tie it to its policy and trigger: the generator adds those.
struct Generated {
  Value object;
  Value source;  // the object that it is a clone of, as stored; null when made from `data`
};

// Where a rule looked for sources to clone, whether or not it found any. Kinds, namespace and name
// have their variables filled in.
struct CloneQuery {
  std::string_view api_version;
  std::string_view kind;
  std::string_view ns;
  std::string_view name;  // empty for cloneList
};

}  // namespace usher::generate
