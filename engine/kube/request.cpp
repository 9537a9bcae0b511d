#include "engine/kube/request.h"

#include <array>

#include "engine/kube/object.h"

namespace usher::kube {
namespace {

constexpr std::array<std::string_view, 4> kOperations{"CREATE", "UPDATE", "DELETE", "CONNECT"};

}  // namespace

std::string_view to_string(Operation operation) {
  return kOperations[static_cast<std::size_t>(operation)];
}

std::optional<Operation> parse_operation(std::string_view text) {
  for (std::size_t i = 0; i < kOperations.size(); ++i) {
    if (kOperations[i] == text) return static_cast<Operation>(i);
  }
  return std::nullopt;
}

Result<Request> Request::from_admission(Value request) {
  const auto operation = parse_operation(request["operation"].as_string());
  if (!operation) return fail("request.operation must be CREATE, UPDATE, DELETE or CONNECT");
  const Value kind = request["kind"];
  Request out{
      .operation = *operation,
      .kind = {kind["group"].as_string(), kind["version"].as_string(), kind["kind"].as_string()},
      .subresource = request["subResource"].as_string(),
      .ns = request["namespace"].as_string(),
      .name = request["name"].as_string(),
      .object = request["object"],
      .old_object = request["oldObject"],
      .user_info = request["userInfo"],
      .admission = request,
  };
  if (out.kind.kind.empty()) return fail("request.kind.kind is missing");
  if (!out.subject().is_object() || !(out.old_object.is_null() || out.old_object.is_object())) {
    return fail("request.object or request.oldObject must be an object");
  }
  // A deletecollection names its items only in oldObject.
  if (out.name.empty()) out.name = name_of(out.subject());
  // The API server gives a Namespace its own name as namespace.
  if (out.kind.is_namespace()) out.ns = {};
  return out;
}

Request Request::for_object(Value object) {
  return {.kind = gvk_of(object),
          .ns = namespace_of(object),
          .name = name_of(object),
          .object = object};
}

bool Request::dry_run() const {
  // An eviction can carry its dry run in the body alone.
  return admission["dryRun"].as_bool() ||
         (subresource == "eviction" && object["deleteOptions"]["dryRun"].size() > 0);
}

}  // namespace usher::kube
