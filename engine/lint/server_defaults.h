#pragma once
#include <string_view>

#include "engine/lint/type.h"

namespace usher::lint {

// Whether a mutating webhook always finds `field` set in a struct of a built-in kind, which is at
// `path` in its object. OpenAPI does not say, so tests/e2e/authoring_test.py asks an API server.
bool server_defaults(const Type::Option& owner, std::string_view path, std::string_view field);

}  // namespace usher::lint
