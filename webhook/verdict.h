#pragma once
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/kube/request.h"
#include "engine/policy/result.h"

namespace usher::webhook {

// The answer to one review.
struct Verdict {
  std::optional<std::string> denial;
  std::vector<std::string> warnings;
  std::string patch;           // JSON Patch; empty for none
  bool name_is_taken = false;  // the denial is the API server's own 409 AlreadyExists
};

// The AdmissionReview that carries `verdict`.
std::string write_review(std::string_view uid, const Verdict& verdict);

// `warnings` as an API server passes them on whole: one line each, without repeats, and 4,096 bytes
// in all. When some are left out, the last says how many.
std::vector<std::string> fit_warnings(std::span<const std::string> warnings);

// Why `blocking` refuses the request, laid out as Kyverno does, since users' tools read it.
std::string denial_message(const kube::Request& request, std::span<const RuleResult> blocking);

// The same for one result that does not block.
std::string warning_message(const RuleResult& result);

}  // namespace usher::webhook
