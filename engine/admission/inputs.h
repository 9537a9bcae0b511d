#pragma once
#include <optional>
#include <string_view>

#include "engine/cel/val.h"
#include "engine/context/request_variables.h"

// The parts of a policy that is written in CEL, as Kubernetes' admission policies define them.
namespace usher::admission {

// What CEL rules read of one request: each is worked out on first use and kept for later rules.
// Borrows its argument.
class Inputs {
 public:
  explicit Inputs(context::RequestVariables& variables) : variables_(variables) {}

  context::RequestVariables& variables() const { return variables_; }
  const kube::Request& request() const { return variables_.request(); }
  Arena& arena() const { return variables_.arena(); }
  // Whether the request only presents a JSON document.
  bool is_plain_json() const { return request().kind.kind.empty(); }

  // The name of the request's resource. For a kind that nobody has defined, the usual plural.
  std::string_view plural();
  // The variable `request`: an AdmissionRequest, whether or not an API server sent one.
  Value admission_request();
  // Null for a cluster-scoped object.
  cel::Val namespace_object();

 private:
  context::RequestVariables& variables_;
  std::string_view plural_;
  Value admission_request_;
  std::optional<cel::Val> namespace_object_;
};

}  // namespace usher::admission
