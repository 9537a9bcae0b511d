#pragma once
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/kube/object.h"
#include "engine/value/arena.h"

// How a generated object says where it came from: Kyverno's labels, and an annotation of ours.
namespace usher::cluster::generator {

inline constexpr std::string_view kPolicyLabel = "generate.kyverno.io/policy-name";
inline constexpr std::string_view kMarkAnnotation = "usher/generated";
inline constexpr std::string_view kFieldManager = "usher-generator";

// A rule, as labels spell it.
struct RuleId {
  std::string policy_ns;
  std::string policy;
  std::string rule;

  // `policy_key` is Policy::key(). A name that no label can hold is shortened, and stays unique.
  static RuleId of(std::string_view policy_key, std::string_view rule);
  std::string label_selector() const;
  auto operator<=>(const RuleId&) const = default;
};

// Names an object in whichever version it is read.
struct ObjectKey {
  std::string group;
  std::string kind;
  std::string ns;
  std::string name;

  static ObjectKey of(Value object);
  std::string describe() const;  // "ConfigMap shop/settings"
  auto operator<=>(const ObjectKey&) const = default;
};

struct Trigger {
  kube::ObjectRef ref;  // Kyverno's labels give no name
  std::string uid;      // empty when a subresource's request did not show it

  static Trigger of(Value object);
  // Names it in the queue, and its record.
  std::string key() const;
};

// The annotation on a synchronised object.
struct Mark {
  std::string target;  // RulePlan::target when it was written
  std::string wanted;  // a digest of what the rule asked for
  std::string stored;  // content_digest of what the server made of that
  std::string source;  // the name of the object that it is a clone of
  // The labels and annotations that the rule set, besides those of this file.
  std::vector<std::string> labels;
  std::vector<std::string> annotations;
  // It existed, with other content, before the rule took it over. It is never deleted.
  bool taken_over = false;
};

struct Owner {
  RuleId rule;
  Trigger trigger;
  std::optional<Mark> mark;  // absent on what Kyverno made, and on what is not synchronised
  // For a clone. It has a name only when there is a mark.
  std::optional<kube::ObjectRef> source;

  // Nothing for an object without the labels, or with a mark that was written for another object,
  // as a copy has.
  static std::optional<Owner> of(Value object);
};

// `object` with the labels of its rule, its trigger and its `source`, which may be null.
Value with_labels(Value object, const RuleId& rule, const Trigger& trigger, Value source,
                  Arena& arena);
// For an object that has the labels.
Value with_mark(Value object, const Trigger& trigger, const Mark& mark, Arena& arena);
// Without the labels and the mark.
Value disowned(Value object, Arena& arena);

}  // namespace usher::cluster::generator
