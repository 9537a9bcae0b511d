#pragma once
#include <memory>
#include <span>
#include <string>

#include "engine/kube/request.h"
#include "engine/model/result.h"
#include "engine/run/policy_set.h"
#include "webhook/http.h"
#include "webhook/route.h"

// What a review leaves in the log and the metrics. No line quotes a Secret.
namespace usher::webhook {

enum class Disposition { kAllowed, kPatched, kDenied };

// "Kind/namespace/name".
std::string describe_resource(const kube::Request& request);

// Of a rule that failed or could not run.
// `failed_lookup` says why the rule's lookup failed, if one did, and quotes no data. It is always
// counted.
void record_failure(const kube::Request& request, const RuleResult& result,
                    std::string_view failed_lookup, bool is_logged);
// Of a request that these results have refused: once for each policy that blocks it.
void record_denial(const kube::Request& request, std::span<const RuleResult> results);
// How long one step of a policy of `set` took. It takes no lock once this thread knows the policy.
void record_duration(const std::shared_ptr<const PolicySet>& set, const Screened& policy,
                     Clock::duration taken);
// The same for each of `policies` that is settled.
void record_settled(const std::shared_ptr<const PolicySet>& set, std::span<const Screened> policies,
                    Clock::duration each);
// The only trace that a dry review leaves.
void record_dry_review();
// With `audit_only`, the decision is one that would have been given.
void record_decision(const kube::Request& request, Route::Kind route, Disposition decision,
                     bool audit_only, Clock::duration taken);

}  // namespace usher::webhook
