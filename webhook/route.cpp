#include "webhook/route.h"

#include <algorithm>
#include <array>

#include "engine/formats/all.h"
#include "engine/kube/duration.h"

namespace usher::webhook {
namespace {

constexpr std::array<std::string_view, 3> kKinds{"validate", "mutate", "check"};
constexpr std::array<std::string_view, 3> kUntested{"untested", "pooled", "pooled-namespaced"};
constexpr std::chrono::nanoseconds kLongestTimeout = std::chrono::seconds(30);

// Removes and returns what comes before the first `separator`.
std::string_view take(std::string_view& text, char separator) {
  const std::string_view first = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(first.size() + 1, text.size()));
  return first;
}

}  // namespace

std::string_view to_string(Route::Kind kind) { return kKinds[static_cast<std::size_t>(kind)]; }

std::optional<Route> Route::parse(std::string_view target) {
  std::string_view path = take(target, '?');
  if (!take(path, '/').empty()) return std::nullopt;
  Route route;
  if (path.starts_with("k-")) route.key = take(path, '/');
  std::string_view step = take(path, '/');
  if (const auto* const mark = std::ranges::find(kUntested, step); mark != kUntested.end()) {
    route.conditions = static_cast<Conditions>(mark - kUntested.begin() + 1);
    step = take(path, '/');
  }
  const bool names_kind = !step.empty() && std::ranges::count(kKinds, step) == 0 &&
                          std::ranges::count(document_kinds(), step, &DocumentKind::prefix) > 0;
  if (names_kind) route.prefix = step;
  if (names_kind) step = take(path, '/');
  const auto* const kind = std::ranges::find(kKinds, step);
  if (kind == kKinds.end()) return std::nullopt;
  route.kind = static_cast<Kind>(kind - kKinds.begin());

  if (names_kind && (path.empty() || route.kind == Kind::kCheck)) return std::nullopt;

  if (route.kind == Kind::kCheck) {
    if (path != "policy" && path != "exception") return std::nullopt;
  } else if (!path.empty()) {
    const std::string_view failure = take(path, '/');
    if (failure != "fail" && failure != "ignore") return std::nullopt;
    route.failure_policy = failure == "fail" ? FailurePolicy::kFail : FailurePolicy::kIgnore;
    route.policy = path;
  }

  while (!target.empty()) {
    std::string_view parameter = take(target, '&');
    if (take(parameter, '=') != "timeout") continue;
    const auto timeout = kube::parse_duration(parameter);
    if (timeout && timeout->count() > 0) route.timeout = std::min(*timeout, kLongestTimeout);
  }
  return route;
}

bool Route::runs(const Policy& candidate) const {
  if (!candidate.admission) return false;
  if (!failure_policy) return true;
  if (candidate.kind->prefix != prefix) return false;
  if (!policy.empty()) return candidate.full_name() == policy;
  if (candidate.failure_policy != failure_policy) return false;
  if (conditions < Conditions::kPooled) return !candidate.has_own_webhook();
  return candidate.can_be_pooled() && candidate.ns.empty() == (conditions == Conditions::kPooled);
}

}  // namespace usher::webhook
