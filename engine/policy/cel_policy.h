#pragma once
#include <memory>
#include <span>
#include <vector>

#include "engine/cel/expression.h"
#include "engine/policy/policy.h"

// What callers need of the policies that are written in CEL, beyond policy.h.
namespace usher {

// Kyverno's words for a policy that matches nothing, which name the field themselves.
inline constexpr std::string_view kNeedsConstraints =
    "spec.matchConstraints: Required value: a matchConstraints with at least one resource rule is "
    "required";

bool is_cel_policy(Value document);
// Whether `document` is a ValidatingAdmissionPolicyBinding or a MutatingAdmissionPolicyBinding.
bool is_binding(Value document);
// Whether `binding` is for the policy `document`.
bool binds(Value binding, Value document);

// Policy::compile, with a rule for each of `bindings` that is for this policy. One of Kubernetes'
// admission policies that has none gets a single rule, which denies and has no parameters.
[[nodiscard]] Result<std::shared_ptr<const Policy>> compile_with_bindings(
    const Node& document, std::span<const Node> bindings, CompileOptions options = {});

// Every CEL expression of a rule, of any kind of policy.
std::span<const cel::Expression> expressions_of(const Rule& rule);
// The cel::Library groups that they use.
unsigned libraries_of(const Rule& rule);
// Whether one of them reads `path`, such as "request.userInfo", or a part of it, or all that holds
// it.
bool reads_path(const Rule& rule, std::string_view path);

// Whether one of them has the resource's kind or plural as a string. A namespaced policy writes no
// other, so that its author's rights can be checked when it is stored.
bool spells_out(const Rule& rule, const kube::ApiResource& resource);
// What a MutatingPolicy's rule for stored objects may change, apart from its target expression.
std::vector<match::Interest> target_interests(const Rule& rule);

// Whether this is the rule by which a MutatingPolicy without targets changes the objects that were
// stored before it. No request sets it off.
bool is_backfill_only(const Policy& policy, const Rule& rule);

}  // namespace usher
