#pragma once
#include <string>
#include <string_view>

#include "engine/value/value.h"

namespace usher::cluster::generator {

// 24 hex digits of a SHA-256. Stored in clusters, so the results must never change.
std::string digest(std::string_view text);
// Key order does not count, nor does a member that is null or an empty list, which an API server
// drops.
std::string digest(Value value);

// Of what a user can write to an object: all but its status and the server's own metadata.
std::string state_digest(Value object);

// Of a generated object, to tell whether it has changed since it was written from `wanted`. Labels,
// annotations and owners that `wanted` lacks never count; with `only_wanted`, no such field does.
std::string content_digest(Value object, Value wanted, bool only_wanted);

}  // namespace usher::cluster::generator
