#pragma once
#include <string>
#include <string_view>

#include "engine/value/diagnostic.h"

namespace usher::kube {

// What stands in for a registry that an image reference leaves out.
struct RegistryDefaults {
  std::string registry = "docker.io";
  bool fill_in = true;  // when false, ImageReference::registry stays empty for such an image
};

// The parts of a container image reference, as the `images` variable gives them.
struct ImageReference {
  std::string registry;
  std::string path;  // "team/app"
  std::string name;  // "app"
  std::string tag;   // "latest" when there is neither tag nor digest
  std::string digest;

  [[nodiscard]] static Result<ImageReference> parse(std::string_view text,
                                                    const RegistryDefaults& defaults = {});
  // registry/path, then @digest if there is one, else :tag.
  std::string reference() const;
  // registry/path:tag.
  std::string reference_with_tag() const;
};

}  // namespace usher::kube
