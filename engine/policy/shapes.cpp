#include "engine/policy/shapes.h"

namespace usher {

const Shapes& policy_shapes() {
  static const Shapes shapes(
#include "embedded/schemas/shapes/policy.yaml.inc"
  );
  return shapes;
}

bool is_kyverno_kind(Value document, std::string_view kind) {
  return document["apiVersion"].as_string().starts_with("kyverno.io/") &&
         document["kind"].as_string() == kind;
}

}  // namespace usher
