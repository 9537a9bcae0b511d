#include "engine/kube/plural.h"

#include "engine/value/text.h"

namespace usher::kube {

std::string likely_plural(std::string_view kind) {
  const std::string name = to_lower(kind);
  if (name.size() > 1 && name.ends_with('y') &&
      !contains("aeiou", name.substr(name.size() - 2, 1))) {
    return name.substr(0, name.size() - 1) + "ies";
  }
  const bool hisses =
      name.ends_with('s') || name.ends_with('x') || name.ends_with("ch") || name.ends_with("sh");
  return name + (hisses ? "es" : "s");
}

}  // namespace usher::kube
