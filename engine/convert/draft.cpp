#include "engine/convert/draft.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "engine/convert/yaml_text.h"
#include "engine/kube/object.h"
#include "engine/value/build.h"
#include "engine/value/text.h"

namespace usher::convert {
namespace {

using Form = Code::Form;

constexpr const char* kNoUser = "Kyverno 1.17 does not tell a MutatingPolicy who the user is";

// Kyverno and an API server demand a type, which a bare field does not have.
Code typed_bool(const Code& code) {
  if (code->form == Form::kChoice)
    return Code(
        {Form::kChoice, "", {code->args[0], typed_bool(code->args[1]), typed_bool(code->args[2])}});
  const bool is_bare =
      code->form == Form::kSelect || code->form == Form::kIndex ||
      code.is(Form::kMethod, "orValue") ||
      (code->form == Form::kVariable && !(typed_bool(code->args[0]) == code->args[0]));
  return is_bare ? operate(code, "==", {}) : code;
}

// Kyverno has these, and an API server of 1.34 does not.
bool needs_an_engine(const Code& code) {
  return code.is(Form::kMethod, "flatten") || code.is(Form::kMethod, "sort") ||
         (code->form == Form::kCall &&
          (code->text.starts_with("base64.") || code->text.starts_with("json.")));
}

bool reads_user(const Code& code) {
  const bool is_read = code->form == Form::kSelect || code->form == Form::kAtom;
  return (is_read && contains(code->text, "userInfo")) ||
         std::ranges::any_of(code->args, reads_user);
}

void find_notes(const Code& code, const VariableNames& names, std::vector<std::string>& notes) {
  if (!code->note.empty() && std::ranges::count(notes, code->note) == 0)
    notes.push_back(code->note);
  if (std::ranges::count(names, code, &VariableNames::value_type::first) > 0) return;
  for (const Code& arg : code->args) find_notes(arg, names, notes);
}

void write_metadata(YamlText& yaml, Value source, std::string_view name, std::string_view ns) {
  Arena arena;
  Value annotations = kube::annotations_of(source);
  for (const char* key :
       {"pod-policies.kyverno.io/autogen-controllers", "kyverno.io/kyverno-version",
        "kubectl.kubernetes.io/last-applied-configuration"})
    annotations = without(annotations, key, arena);
  if (constexpr std::string_view kLeast = "policies.kyverno.io/minversion";
      annotations.find(kLeast) != nullptr)
    annotations = with(annotations, kLeast, Value::string("1.17.0"), arena);
  yaml.line(0, "metadata:");
  yaml.text(2, "name", name);
  if (!ns.empty()) yaml.text(2, "namespace", ns);
  if (kube::labels_of(source).size() > 0) yaml.value(2, "labels", kube::labels_of(source));
  if (annotations.size() > 0) yaml.value(2, "annotations", annotations);
}

class DraftWriter {
 public:
  explicit DraftWriter(const Draft& draft) : draft_(draft), policy_(*draft.source) {
    for (const Named& own : draft.own_variables) taken_.insert(own.name);
  }

  std::string write() {
    if (draft_.type == RuleType::kMutate &&
        (std::ranges::any_of(draft_.conditions, reads_user, &Named::code) ||
         std::ranges::any_of(draft_.steps, reads_user, &Named::code)))
      refuse(kNoUser);
    std::vector<std::string> rules;
    rules.reserve(draft_.rules.size());
    for (const Rule* rule : draft_.rules) rules.push_back(rule->name);
    const std::string part =
        draft_.type == RuleType::kDelete
            ? ""
            : fmt::format(", rule{} {}", rules.size() > 1 ? "s" : "", join(rules, ", "));
    head_.comment(
        0, fmt::format("Converted from {} {}{}.", policy_.kind->name, policy_.full_name(), part));
    for (const std::string& note : draft_.notes) head_.comment(0, note);
    head_.line(0, draft_.is_native ? "apiVersion: admissionregistration.k8s.io/v1"
                                   : "apiVersion: policies.kyverno.io/v1");
    head_.line(0, "kind: " + draft_.kind());
    write_metadata(head_, policy_.source.value(), draft_.name, draft_.is_native ? "" : policy_.ns);
    head_.line(0, "spec:");
    if (draft_.type == RuleType::kValidate && !draft_.is_native) write_actions(head_);
    for (const auto& [key, value] : draft_.settings.members()) head_.value(2, key, value);
    write_constraints();
    write_body(write_conditions());
    for (const Named& own : draft_.own_variables) {
      declare(own.code);
      write_variable(own.name, own.code);
    }
    if (!variables_.out.empty()) head_.line(2, "variables:");
    return head_.out + variables_.out + body_.out + (draft_.is_native ? binding() : "");
  }

 private:
  void write_actions(YamlText& yaml) const {
    std::vector<std::string> actions{draft_.action == FailureAction::kEnforce ? "Deny" : "Audit"};
    if (policy_.emit_warning && draft_.action == FailureAction::kAudit)
      actions.emplace_back("Warn");
    yaml.words(2, "validationActions", actions);
  }

  std::string binding() const {
    YamlText yaml;
    yaml.line(0,
              "---\napiVersion: admissionregistration.k8s.io/v1\nkind: "
              "ValidatingAdmissionPolicyBinding\nmetadata:");
    yaml.text(2, "name", draft_.name);
    if (const Value labels = kube::labels_of(policy_.source.value()); labels.size() > 0)
      yaml.value(2, "labels", labels);
    yaml.line(0, "spec:");
    yaml.text(2, "policyName", draft_.name);
    write_actions(yaml);
    return yaml.out;
  }

  void write_constraints() {
    using Key = std::tuple<std::string, std::string, std::vector<kube::Operation>>;
    std::vector<std::pair<Key, std::vector<std::string>>> rules;
    for (const Target& target : draft_.targets) {
      const Key key{target.resource.group, target.resource.version, target.operations};
      auto rule = std::ranges::find(rules, key, &decltype(rules)::value_type::first);
      if (rule == rules.end()) rule = rules.emplace(rule, key, std::vector<std::string>());
      if (std::ranges::count(rule->second, target.resource_name()) == 0)
        rule->second.push_back(target.resource_name());
    }
    const bool has_autogen = draft_.type == RuleType::kValidate || draft_.type == RuleType::kMutate;
    if (has_autogen && !draft_.is_native && rules.size() == 1 &&
        rules[0].second == std::vector<std::string>{"pods"})
      head_.line(2, "autogen:\n    podControllers:\n      controllers: []");
    if (std::ranges::any_of(draft_.targets, &Target::is_controller))
      head_.comment(2,
                    "The controllers are listed, since autogen of the CEL kinds leaves one out.");
    head_.line(2, "matchConstraints:\n    resourceRules:");
    for (const auto& [key, resources] : rules) {
      std::vector<std::string> operations;
      for (const kube::Operation each : std::get<2>(key)) operations.emplace_back(to_string(each));
      head_.words(6, "- apiGroups", {std::get<0>(key)});
      head_.words(8, "apiVersions", {std::get<1>(key)});
      if (draft_.type != RuleType::kDelete) head_.words(8, "operations", operations);
      head_.words(8, "resources", resources);
    }
    if (draft_.namespace_selector.size() > 0)
      head_.value(4, "namespaceSelector", draft_.namespace_selector);
  }

  // Gives what is left for the body to test.
  Code write_conditions() {
    const bool deletes = draft_.type == RuleType::kDelete;
    Code late;
    YamlText& yaml = deletes ? body_ : head_;
    bool is_first = true;
    for (const auto& [name, code] : draft_.conditions) {
      if (code.is_true()) continue;
      if (!draft_.checks.empty() && code.mentions(atom("resource")) &&
          (name == "matches" || name == "not-excluded")) {
        by_roles_ = all_of({by_roles_, code});
        continue;
      }
      if (!deletes && !can_be_match_condition(code)) {
        late = choose(late, code, boolean(false));
        continue;
      }
      if (deletes) declare(code);
      if (std::exchange(is_first, false))
        yaml.line(2, deletes ? "conditions:" : "matchConditions:");
      yaml.text(4, "- name", name);
      write_expression(yaml, 6, "expression", typed_bool(code));
    }
    return late.is_true() ? late : variable("applies", typed_bool(late));
  }

  void write_body(const Code& applies) {
    if (!draft_.checks.empty()) body_.line(2, "validations:");
    for (const Check& check : draft_.checks) {
      Code allowed = typed_bool(choose(applies, check.allowed, {}));
      if (!by_roles_.is_true())
        allowed = any_of({allowed, negated(variable("appliesToUser", by_roles_))});
      declare(allowed);
      write_expression(body_, 4, "- expression", allowed);
      if (!check.message.empty()) body_.text(6, "message", check.message);
      if (!check.computed_message) continue;
      declare(*check.computed_message);
      write_expression(body_, 6, "messageExpression", *check.computed_message);
    }
    const bool mutates = draft_.type == RuleType::kMutate;
    if (!draft_.steps.empty()) body_.line(2, mutates ? "mutations:" : "generate:");
    for (const auto& [title, step] : draft_.steps) {
      const Code code = choose(applies, step, mutates ? list_of({}) : Code());
      declare(code);
      if (!title.empty()) body_.comment(4, title);
      if (mutates) body_.line(4, "- patchType: JSONPatch\n      jsonPatch:");
      write_expression(body_, mutates ? 8 : 4, mutates ? "expression" : "- expression", code);
      // An engine may keep a variable's first value, and the next mutation sees another object.
      std::erase_if(names_, [](const auto& each) {
        return each.first->text != "podPath" && each.first.mentions(atom("object"));
      });
    }
  }

  void check_function(const Code& code) const {
    if (draft_.is_native && needs_an_engine(code))
      refuse(fmt::format("it needs {}(), which an API server lacks", code->text));
    if (draft_.is_native && code.is(Form::kAtom, "resource"))
      refuse("it reads other objects, or a user's roles, which an API server's policy cannot");
    if (code->form != Form::kCall || (draft_.type == RuleType::kValidate && !draft_.checks_images))
      return;
    if (code->text.starts_with("base64.") ||
        (code->text.starts_with("json.") && draft_.type != RuleType::kMutate))
      refuse(fmt::format("a {} of Kyverno 1.17 has no {}()", draft_.kind(), code->text));
  }

  void declare(const Code& code) {
    const bool is_variable = code->form == Form::kVariable;
    if (is_variable && std::ranges::count(names_, code, &VariableNames::value_type::first) > 0)
      return;
    for (const Code& arg : code->args) declare(arg);
    check_function(code);
    // Kyverno 1.17 gives the variables of a MutatingPolicy neither of these.
    const bool must_stay_inline =
        is_variable && draft_.type == RuleType::kMutate &&
        (code.mentions(atom("request")) || code.mentions(atom("namespaceObject")));
    if (!is_variable || must_stay_inline) return;
    std::string name = code->text;
    for (int n = 2; !taken_.insert(name).second; ++n) name = code->text + std::to_string(n);
    write_variable(name, code->args[0]);
    names_.emplace_back(code, name);
  }

  void write_variable(const std::string& name, const Code& code) {
    variables_.text(4, "- name", name);
    write_expression(variables_, 6, "expression", code);
  }

  void write_expression(YamlText& yaml, std::size_t indent, std::string_view key,
                        const Code& code) {
    const std::size_t told = notes_.size();
    find_notes(code, names_, notes_);
    for (std::size_t i = told; i < notes_.size(); ++i) yaml.comment(indent, notes_[i]);
    const std::size_t margin = indent + (key.starts_with('-') ? 4 : 2);
    yaml.block(indent, key, print(code, YamlText::kWidth - margin - 3, names_));
  }

  const Draft& draft_;
  const Policy& policy_;
  YamlText head_, variables_, body_;
  Code by_roles_;  // conditions that list bindings, and so are left until a check has failed
  VariableNames names_;
  std::set<std::string> taken_;
  std::vector<std::string> notes_;  // each is told once
};

}  // namespace

std::string Draft::kind() const {
  if (is_native) return "ValidatingAdmissionPolicy";
  const char* family = checks_images                 ? "ImageValidatingPolicy"
                       : type == RuleType::kValidate ? "ValidatingPolicy"
                       : type == RuleType::kMutate   ? "MutatingPolicy"
                       : type == RuleType::kGenerate ? "GeneratingPolicy"
                                                     : "DeletingPolicy";
  return (source->ns.empty() ? "" : "Namespaced") + std::string(family);
}

bool can_be_match_condition(const Code& code) {
  if (code->fallible || needs_an_engine(code) || code.is(Form::kAtom, "namespaceObject"))
    return false;
  if (code->form == Form::kVariable && code->text != "resource") return false;
  return std::ranges::all_of(code->args, can_be_match_condition);
}

std::string write_draft(const Draft& draft) { return DraftWriter(draft).write(); }

std::string write_exception(const PolicyException& source, std::string_view name,
                            std::span<const Draft* const> policies, const Code& condition) {
  if (policies.front()->type == RuleType::kMutate && reads_user(condition)) refuse(kNoUser);
  YamlText yaml;
  yaml.comment(0, fmt::format("Converted from PolicyException {}.", source.full_name()));
  yaml.line(0, "apiVersion: policies.kyverno.io/v1\nkind: PolicyException");
  write_metadata(yaml, source.source.value(), name, source.ns);
  yaml.line(0, "spec:\n  policyRefs:");
  for (const Draft* policy : policies) {
    yaml.text(4, "- name", policy->name);
    yaml.text(6, "kind", policy->kind());
  }
  if (const Node end = source.source["spec"]["expiresAt"]) yaml.text(2, "expiresAt", end.text());
  yaml.line(2, "matchConditions:\n    - name: matches");
  yaml.block(6, "expression", print(typed_bool(condition), YamlText::kWidth - 11));
  return yaml.out;
}

}  // namespace usher::convert
