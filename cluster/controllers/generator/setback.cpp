#include "cluster/controllers/generator/setback.h"

#include <algorithm>

#include <fmt/core.h>

#include "telemetry/log.h"

namespace usher::cluster::generator {
namespace {

Setback::Kind classify(const ApiError& error) {
  using Kind = Setback::Kind;
  if (error.code == 409) return Kind::kRaced;
  if (error.transient()) return Kind::kUnreachable;
  const bool terminating =
      std::ranges::count(error.details, "NamespaceTerminating", &ApiError::Detail::reason) > 0;
  if (terminating || (error.not_found() && error.message.starts_with("namespaces \""))) {
    return Kind::kNoNamespace;
  }
  return error.not_found() && error.reason == "NotFound" ? Kind::kRaced : Kind::kRefused;
}

}  // namespace

Setback Setback::of(const ApiError& error, std::string_view verb, const ObjectKey& object) {
  // Neither a lack of rights nor a lack of an answer quotes the object.
  const bool harmless = error.code == 0 || error.message.find("cannot " + std::string(verb) +
                                                              " resource") != std::string::npos;
  return {classify(error),
          fmt::format("cannot {} {}: {}", verb, object.describe(),
                      harmless ? error.message : log::unless_secret(object.kind, error.message))};
}

void keep_worst(Attempt<>& worst, Attempt<> other) {
  if (!other && (worst || other.error().kind < worst.error().kind)) worst = std::move(other);
}

}  // namespace usher::cluster::generator
