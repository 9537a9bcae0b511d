#pragma once
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/kube/request.h"
#include "engine/lookup/lookup.h"
#include "engine/model/document_kind.h"
#include "engine/model/policy.h"
#include "engine/model/result.h"
#include "engine/model/screen.h"
#include "engine/model/status.h"

namespace usher {

struct CompileOptions {
  // For a cluster, where an API server filters requests by `matchConditions` and enforces its own
  // policies, and where schedules are kept.
  bool in_cluster = false;
  // For `apply` and `test`, which check a policy against the built-in kinds as a cluster would.
  bool as_any_cluster = false;
  // What a cluster serves, in its order of preference, for the checks that need it. May be empty.
  std::span<const kube::ApiResource> served;
  // Of a policy that is written both in CEL and in another language, the other runs.
  bool avoids_cel = false;
  // The objects that another implies, such as a Deployment's Pod, are given as generated.
  bool shows_implied = false;
  // It was checked when it was written, and what it depends on may have changed since.
  bool as_stored = false;
};

// What a format keeps of all its documents in one load, where they depend on one another. For one
// thread at a time.
class Peers {
 public:
  virtual ~Peers() = default;
};

// Documents that compile together.
struct Unit {
  const DocumentKind& kind;
  Node document;
  std::vector<Node> attachments;
  const CompileOptions& options;
  // Has the budget of compiling. Past it, it throws BudgetExceeded.
  Arena& meter;
  const Peers* peers = nullptr;  // what Format::link gave
};

// Charges for the trees that compiling `source` will make, by its nodes and its punctuation.
void charge_compiling(Value source, Arena& meter);

// What a unit compiles to, by its role. An attachment by itself gives none of these.
struct Product {
  std::shared_ptr<Policy> policy;
  std::shared_ptr<PolicyException> exception;
  std::shared_ptr<const GlobalEntrySpec> entry;
  std::vector<Diagnostic> warnings;  // other than those of the policy or the entry
};

// A policy in a form that an API server enforces without a webhook.
struct NativeForm {
  std::string name;
  Value policy_spec;
  Value binding_spec;  // without its policyName
};

// The engine that a format was made for, which keeps its documents for as long as it runs.
struct Predecessor {
  std::string_view name;
  std::string_view registrations;    // a label selector for its webhook configurations
  std::string_view exempting_label;  // of namespaces. usher does not honour it
};

// All that usher knows of one family of documents. Stateless; any thread may use it.
class Format {
 public:
  virtual ~Format() = default;

  virtual std::span<const DocumentKind> kinds() const = 0;
  // An attachment compiles with the policies for which this gives the same text.
  virtual std::string unit_of(const DocumentKind& /*kind*/, Value /*document*/) const { return {}; }
  // Of all its documents in a load, whatever their shapes, before any of them compiles.
  virtual std::shared_ptr<const Peers> link(std::span<const Node> /*documents*/) const {
    return nullptr;
  }

  // Of a document of no known kind: fails if it was meant as one of this format's.
  [[nodiscard]] virtual Result<void> check_stray(const Node& document) const = 0;
  // Fields and their types.
  [[nodiscard]] virtual Result<void> check_shape(const Unit& unit) const = 0;
  // Of a unit that has the right shape. A feature that is not built is Cause::kUnsupported.
  [[nodiscard]] virtual Result<Product> compile(const Unit& unit) const = 0;
  // Stands in for a policy that does not compile, whatever its shape: what can be read of its
  // settings and of what each rule matches.
  virtual Policy salvage(const Unit& unit) const = 0;
  // Null for a format whose rules have nothing to share.
  virtual std::unique_ptr<const Screen> screen(std::span<const Screen::Member> /*members*/) const {
    return nullptr;
  }
  // Refuses what an edit of `old`, which may be null, must not change. Otherwise gives warnings.
  [[nodiscard]] virtual Result<std::vector<Diagnostic>> check_update(const Policy& /*policy*/,
                                                                     Value /*old*/) const {
    return {};
  }
  // All of the document that decides what the policy does, the same whichever defaults are written.
  virtual Value essence(const Policy& policy, Arena& arena) const = 0;
  // Whether a refusal of one of its documents is given as a warning too.
  virtual bool warns_of_refusals() const { return false; }

  // The `rule` of a report; may be empty.
  virtual std::string_view rule_name(const RuleResult& result) const = 0;
  // The message of a pass that has none of its own.
  virtual std::string pass_message(const RuleResult& result) const = 0;
  virtual std::string warning(const RuleResult& result) const = 0;
  // Why the request is refused. Some of `blocking` may be of formats that are listed later.
  virtual std::string denial(const kube::Request& request,
                             std::span<const RuleResult* const> blocking) const = 0;
  // Whether the status of that is 403 Forbidden, and not 400.
  virtual bool forbids() const { return false; }

  // The status of `stored`, from which `policy` was compiled, as a merge patch; null when it has
  // that status already.
  virtual Value status(const Policy& policy, Value stored, const Standing& standing,
                       Arena& arena) const = 0;
  virtual StatusSeen read_status(const Policy& policy, Value stored) const = 0;

  // These five are for a format whose kinds are `opt_in`.
  virtual Predecessor predecessor() const { return {}; }
  // The kind that a document of any shape defines, if it does.
  virtual std::optional<kube::ApiResource> defined_kind(Value /*document*/) const { return {}; }
  // The CRD of that kind, for a document that compiles.
  virtual Value definition(Value /*document*/, Arena& /*arena*/) const { return {}; }
  // As status(), for a document of any role.
  virtual Value own_status(Value /*stored*/, const Standing& /*standing*/, Arena& /*arena*/) const {
    return {};
  }
  // A merge patch, for a kind that `states_audit`.
  virtual Value audit_status(const Policy& /*policy*/, const Audit& /*audit*/,
                             Arena& /*arena*/) const {
    return {};
  }

  // Of a policy that asks for one. Fails, saying why, when none would refuse just what the policy
  // does. `exceptions` are those of its first rule.
  [[nodiscard]] virtual Result<NativeForm> native_form(const Policy& policy, Exceptions exceptions,
                                                       std::span<const kube::ApiResource> served,
                                                       Arena& arena) const = 0;
  // An exception, without its metadata, that spares `resource` this failure; or null.
  virtual Value exception_for(const RuleResult& result, Value resource, Arena& arena) const = 0;
};

}  // namespace usher
