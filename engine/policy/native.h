#pragma once
#include <span>

#include "engine/lookup/lookup.h"
#include "engine/policy/exception.h"
#include "engine/policy/policy.h"

// A policy as a ValidatingAdmissionPolicy, which an API server enforces without a webhook.
namespace usher {

// By validate.cel.generate, or autogen.validatingAdmissionPolicy.
bool asks_for_native_form(const Policy& policy);

struct NativeForm {
  Value policy_spec;
  Value binding_spec;  // without its policyName
};

// Fails, saying why, when no ValidatingAdmissionPolicy would refuse just what the policy does.
// `exceptions` are those of its first rule, and `lookup` tells which resources its kinds are.
[[nodiscard]] Result<NativeForm> native_form(const Policy& policy,
                                             std::span<const PolicyException* const> exceptions,
                                             const Lookup& lookup, Arena& arena);

}  // namespace usher
