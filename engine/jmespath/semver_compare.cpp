#include "engine/jmespath/function.h"
#include "engine/kube/scan.h"
#include "engine/kube/semver.h"
#include "engine/value/text.h"

namespace usher::jmespath {
namespace {

using kube::SemVer;

// Where `version` stands against "1.2.3", or against all of "1.2.x" or "1.x".
std::optional<std::strong_ordering> place(const SemVer& version, std::string_view bound) {
  if (!bound.ends_with(".x") || contains(bound, "-")) {
    const auto exact = SemVer::parse(bound);
    return exact ? std::optional(version <=> *exact) : std::nullopt;
  }
  // As in Kyverno, "1.x.x" is "1.0.x".
  const bool whole_major = split(bound, '.').size() == 2;
  const auto first = SemVer::parse(replace_all(bound, ".x", ".0") + (whole_major ? ".0" : ""));
  if (!first) return std::nullopt;
  SemVer next = *first;
  ++(whole_major ? next.major : next.minor);
  if (version < *first) return std::strong_ordering::less;
  return version < next ? std::strong_ordering::equal : std::strong_ordering::greater;
}

std::optional<bool> meets(const SemVer& version, std::string_view op, std::string_view bound) {
  const auto rank = place(version, bound);
  if (!rank) return std::nullopt;
  if (op.empty() || op == "=" || op == "==") return std::is_eq(*rank);
  // In Kyverno no version differs from a wildcard.
  if (op == "!" || op == "!=") return std::is_neq(*rank) && SemVer::parse(bound).has_value();
  if (op == "<") return std::is_lt(*rank);
  if (op == "<=") return std::is_lteq(*rank);
  if (op == ">") return std::is_gt(*rank);
  if (op == ">=") return std::is_gteq(*rank);
  return std::nullopt;
}

}  // namespace

Answer semver_compare(const Call& call) {
  // As in Kyverno, what is not a version counts as 0.0.0.
  const SemVer version = SemVer::parse(call.text(0)).value_or(SemVer{});
  const auto invalid = [&] {
    return fail("\"" + std::string(call.text(1).substr(0, 80)) + "\" is not a range of versions");
  };
  bool any = false;
  std::optional<bool> all;  // of the terms since the last ||
  for (std::string_view rest = trim(call.text(1)); !rest.empty(); rest = trim(rest)) {
    call.arena.charge(4 + call.text(0).size() / 16);
    const auto op = kube::take_while(rest, [](char c) { return c != ' ' && !kube::is_digit(c); });
    if (op == "||") {
      if (!all) return invalid();
      any = any || *all;
      all.reset();
      continue;
    }
    rest = trim(rest);
    const auto met = meets(version, op, kube::take_while(rest, [](char c) { return c != ' '; }));
    if (!met) return invalid();
    all = all.value_or(true) && *met;
  }
  if (!all) return invalid();
  return Value::boolean(any || *all);
}

}  // namespace usher::jmespath
