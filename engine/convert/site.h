// Where in a rule something is translated, and the translation of its expressions.
#pragma once

#include "engine/convert/term.h"
#include "engine/kube/request.h"
#include "engine/value/arena.h"
#include "engine/value/node.h"

namespace usher::convert {

// One resource that a rule is about. Its group, version and plural may be "*".
struct Target {
  kube::ApiResource resource;
  std::string sample_api_version;
  bool is_controller = false;  // the rule sees it as the Pod of its template
  std::vector<kube::Operation> operations;

  std::string resource_name() const;  // "pods/exec"
};

// What the translation of one rule learns, for its proof.
struct Notebook {
  // Refuses a rule that takes too long to translate.
  void charge();

  std::span<const kube::ApiResource> known;
  bool guesses_plurals = false;
  Arena arena;  // for constants
  Probe object;
  Probe pod;  // of a rule that is carried over to controllers
  Probe user;
  Probe namespace_labels;
  std::optional<Probe> registries;         // of images, if the rule takes them apart
  std::map<std::string, Probe> looked_up;  // by plural; of a list, its items
  std::size_t steps = 0;
};

struct Site {
  bool has_controllers() const;
  bool has(kube::Operation operation) const;
  Site during(kube::Operation operation) const;
  Code operation_is(const std::vector<kube::Operation>& wanted) const;
  Term constant(std::string_view text) const;

  // The request's object as it is, or on DELETE the old one.
  Term subject() const;
  // The same, with a controller's template in its place.
  Term pod() const;
  Code pod_pointer() const;
  Term request_namespace() const;
  Term user() const;
  // `request`, `images`, an entry of the context, `element`.
  Term lookup(const std::string& name) const;
  // Declares the entries of a `context`. Each is translated when it is first read.
  void declare(const Node& context);
  // Names `code`, unless it is short or depends on a loop.
  Code named(std::string_view name, const Code& code) const;

  Notebook* book = nullptr;
  std::string policy_namespace;
  std::vector<Target> targets;
  std::vector<kube::Operation> operations;
  bool is_old = false;     // the old object, as if it were being created
  bool is_stored = false;  // there is an object and no request
  bool in_braces = false;  // where, on DELETE, request.object is the old object
  int loops = 0;
  std::map<std::string, std::function<Term()>> bindings;
};

// Text in which each {{ }} has become a numbered hole.
struct Holed {
  static Holed of(std::string_view text, const Site& site);
  static std::string mark(std::size_t hole);
  // `piece` is part of `text`.
  bool has_hole(std::string_view piece) const;
  std::optional<Term> whole_hole(std::string_view piece) const;
  Term fill(std::string_view piece, const Site& site) const;
  std::vector<Code> values() const;

  std::string text;
  std::vector<Term> holes;
};

Term list_term(std::vector<Term> parts, Arena& arena);
// Any value with {{ }} in its strings and keys.
Term translate_value(Value value, const Site& site);
// What its {{ }} read, all of which a classic rule evaluates before it uses any.
std::vector<Code> reads_of(Value value, const Site& site);
// JMESPath without braces, on `input` or else on the variables. A key that is missing leaves the
// result absent: see strict().
Term translate_query(std::string_view text, const Site& site, const Term* input = nullptr);
// A function of JMESPath.
Term translate_call(std::string_view name, const std::vector<Term>& args, const Site& site);
// regex_replace_all(), for the patterns that CEL can follow with find(). The terms are sure.
Code replace_matches(std::string_view pattern, const Term& text, const Term& replacement,
                     bool expands);

Code translate_condition(const Node& condition, const Site& site);
// Whether {any, all} holds, or a list of conditions.
Code translate_conditions(const Node& conditions, const Site& site);

// One entry of a `foreach`, and the site within it.
struct Loop {
  Loop(const Node& entry, const Site& outer, bool missing_is_error);

  Items items;
  Site site;
  Code enters;  // its preconditions
};

// Gives a refusal that has no place that of `node`.
template <class Work>
auto at(const Node& node, Work work) {
  try {
    return work();
  } catch (Refusal& refusal) {
    if (refusal.reason.where.file.empty()) refusal.reason.where = node.where();
    throw;
  }
}

}  // namespace usher::convert
