#include "engine/convert/term.h"

#include <algorithm>

#include "engine/kube/quantity.h"
#include "engine/value/json.h"
#include "engine/value/text.h"

namespace usher::convert {
namespace {

using kube::Schema;

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

bool calls_quantity(const Code& code) {
  return code.is(Code::Form::kCall, "quantity") || std::ranges::any_of(code->args, calls_quantity);
}

std::optional<Value> empty_of(Sort sort) {
  if (sort == Sort::kText || sort == Sort::kAny) return Value::string("");
  if (sort == Sort::kList) return Value::array();
  if (sort == Sort::kMap) return Value::object();
  return sort == Sort::kBool ? std::optional(Value::boolean(false)) : std::nullopt;
}

// To the checkers of Kyverno and Kubernetes, `[?key].orValue(x)` has the type of x, and what
// follows then fails on any other: on `cpu: 2`, for one.
Code or_value(const Term& term, const Code& other, bool is_alike = true) {
  const bool is_open = !is_alike || term.sort() == Sort::kAny || term.type->is_quantity;
  const bool takes_type = is_open && (*term.chain)->form == Code::Form::kIndex;
  return term.chain->call("orValue", {takes_type ? as_dyn(other) : other});
}

Term::Text text_in(const Term& parent, std::string_view name, Type type) {
  const bool is_builtin = parent.type != nullptr && type != nullptr;
  if (!is_builtin) return Term::Text::kFree;
  if (parent.type->type == Schema::Type::kMap) {
    return type->is_quantity || is_among(parent.name, {"labels", "matchLabels", "nodeSelector"})
               ? Term::Text::kPlain
               : Term::Text::kFree;
  }
  // An API server takes any text for an owner's kind, and for a Secret's type.
  if (parent.name == "ownerReferences" || (parent.name.empty() && name == "type"))
    return Term::Text::kFree;
  if (is_among(name, {"kind", "apiVersion", "image", "type", "imagePullPolicy", "protocol"}))
    return parent.name == "seLinuxOptions" || parent.name == "resources" ? Term::Text::kFree
                                                                         : Term::Text::kWord;
  const bool is_own_name = name == "name" && !is_among(parent.name, {"subjects", "roleRef", "env",
                                                                     "sysctls", "options"});
  return is_own_name || is_among(name, {"namespace", "generateName", "uid", "serviceAccountName",
                                        "storageClassName", "priorityClassName", "secretName",
                                        "ingressClassName", "runtimeClassName", "nodeName"})
             ? Term::Text::kPlain
             : Term::Text::kFree;
}

// "container" for "initContainers".
std::string item_name(std::string name) {
  const std::size_t word = name.find_last_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ");
  if (word != std::string::npos && name.size() - word > 3) name = to_lower(name.substr(word));
  if (name.ends_with("ies")) name.replace(name.size() - 3, 3, "y");
  if (name.ends_with("sses") || name.ends_with("uses")) name.resize(name.size() - 2);
  if (name.ends_with('s') && !name.ends_with("ss") && !name.ends_with("us")) name.pop_back();
  const bool is_taken = is_among(
      name, {"object",   "request", "variables", "image", "resource", "namespace", "type",
             "function", "import",  "package",   "var",   "const",    "if",        "else",
             "for",      "while",   "loop",      "let",   "return",   "break",     "continue",
             "as",       "void",    "list",      "map",   "string",   "int",       "bool",
             "http",     "json",    "time",      "math",  "hash",     "random",    "from",
             "add",      "drop",    "generator", "user",  "yaml",     "exception", "param"});
  return is_identifier(name) && !is_taken ? name : "item";
}

}  // namespace

Code literal(Value value) {
  if (value.is_string()) return quote(value.as_string());
  if (value.is_bool()) return boolean(value.as_bool());
  if (value.is_scalar()) return atom(to_json(value));
  std::vector<Code> args;
  for (const Value item : value.items()) args.push_back(literal(item));
  for (const auto& [key, member] : value.members())
    args.insert(args.end(), {quote(key), literal(member)});
  return value.is_array() ? list_of(args) : map_of(args);
}

Term Term::of(Value constant) {
  Term term = of(literal(constant), constant.is_string()   ? Sort::kText
                                    : constant.is_bool()   ? Sort::kBool
                                    : constant.is_int()    ? Sort::kInteger
                                    : constant.is_double() ? Sort::kReal
                                    : constant.is_object() ? Sort::kMap
                                                           : Sort::kAny);
  term.constant = constant;
  if (constant.is_string() && constant.as_string().find_first_of("*?|&!<>") == std::string::npos)
    term.text = Text::kPlain;
  if (!constant.is_array()) return term;
  Type item = nullptr;
  term.text = Text::kPlain;
  for (const Value each : constant.items()) {
    const Term part = of(each);
    item = term.parts.empty() ? part.type : common_type(item, part.type);
    term.text = std::min(term.text, part.text);
    term.parts.push_back(part);
  }
  term.type = list_type(item);
  return term;
}

Term Term::of(Code value, Sort sort) { return {std::move(value), type_of(sort)}; }

void Term::try_value(Value candidate) const {
  constexpr std::size_t kMostValues = 64;
  for (Probe* probe : probes) {
    if (probe->values.size() < kMostValues && std::ranges::count(probe->values, candidate) == 0)
      probe->values.push_back(candidate);
  }
}

Term Term::derived(Code code, Type result) const {
  return {.value = std::move(code),
          .type = result,
          .text = text,
          .name = name,
          .keyed_by = keyed_by,
          .probes = probes,
          .layers = layers};
}

Term field(const Term& parent, std::string_view name) {
  Term key = Term::of(quote(name), Sort::kText);
  return field(parent, key);
}

Term field(const Term& parent, const Term& key) {
  if (parent.member) {
    if (auto own = parent.member(key)) return *std::move(own);
  }
  if (parent.otherwise) return field(collapsed(parent), key);
  if (parent.sort() != Sort::kMap && parent.sort() != Sort::kAny) return Term::of(Value());
  if (parent.is_null()) return parent;
  const bool is_named = key.value->form == Code::Form::kText;
  const std::string name = is_named ? key.value->text : "";
  if (parent.constant && (is_named || parent.constant->size() == 0))
    return Term::of((*parent.constant)[name]);
  const bool is_struct = parent.type == nullptr || parent.type->type != Schema::Type::kMap;
  const auto step = [&](const Code& from, bool optional) {
    return is_named && is_struct ? from.select(name, optional) : from.index(key.value, optional);
  };
  Term out{step(parent.value, false), parent.type != nullptr ? parent.type->field(name) : nullptr};
  out.not_null = parent.not_null;
  out.errs_if_absent = parent.errs_if_absent || parent.is_sure();
  out.chain = step(parent.chain ? *parent.chain : or_empty(assuming(parent, Sort::kMap)), true);
  out.present = !parent.is_sure()                        ? out.chain->call("hasValue")
                : out.value->form == Code::Form::kSelect ? function("has", {out.value})
                                                         : operate(key.value, "in", parent.value);
  out.name = name;
  out.is_key = is_named && parent.is_sure() && name == parent.keyed_by;
  out.text = text_in(parent, name, out.type);
  for (Probe* probe : parent.probes) {
    Probe& below = is_named ? probe->fields[name] : probe->entries();
    if (out.type != nullptr) below.type = out.type;
    below.is_plain |= out.text != Term::Text::kFree;
    below.is_word |= out.text == Term::Text::kWord;
    out.probes.push_back(&below);
  }
  return out;
}

Term sure(Term term) {
  term.present = term.not_null = {};
  term.chain = term.or_empty = std::nullopt;
  term.otherwise = nullptr;
  term.absent_if_empty = false;
  return term;
}

Term strict(Term term) {
  if (term.present == term.not_null || term.otherwise) return term;
  if (!term.errs_if_absent)
    term.value = choose(term.present, term.value, atom("optional.none().value()"));
  if (!term.is_key) term.value = term.value.risky();
  term.present = term.not_null;
  term.chain = term.or_empty = std::nullopt;
  return term;
}

Term required(const Term& term) {
  if (term.is_null()) refuse("a value that is always null is used where that is an error");
  Term whole = collapsed(term);
  whole.not_null = {};
  return sure(strict(whole));
}

Term either(Term left, const Term& right, bool only_null) {
  if (left.constant)
    return (only_null ? !left.is_null() : is_truthy(left).is_true()) ? left : right;
  if (left.otherwise && left.absent_if_empty && !only_null) {
    left.otherwise = std::make_shared<Term>(either(*left.otherwise, right));
    return left;
  }
  left = collapsed(left);
  if (right.sort() == Sort::kList || right.sort() == Sort::kMap)
    left = assuming(left, right.sort());
  if (!only_null && empty_of(left.sort())) {
    const Code truthy = is_truthy(left);
    left.or_empty = or_empty(left);
    left.present = truthy;
    left.chain.reset();
    left.absent_if_empty = true;
    left.errs_if_absent = false;
  }
  if (left.is_sure()) return left;
  left.not_null = left.present;
  left.otherwise = std::make_shared<Term>(right);
  if (right.constant && right.constant->is_scalar()) left.try_value(*right.constant);
  return left;
}

Term collapsed(const Term& term) {
  if (!term.otherwise) return term;
  const Term other = collapsed(*term.otherwise);
  Term out = term;
  out.otherwise = nullptr;
  if (other.is_null()) return out;
  const bool is_alike = term.sort() == other.sort();
  const bool is_empty = other.constant && other.constant == empty_of(term.sort());
  out = sure(out);
  if (is_empty && term.sort() != Sort::kAny) {
    out.value = or_empty(term);
  } else if (term.chain && other.is_sure() && !other.value->fallible) {
    out.value = or_value(term, other.value, is_alike);
  } else {
    out.value = is_alike ? choose(term.present, term.value, other.value)
                         : choose(term.present, as_dyn(term.value), other.value);
  }
  if (term.type != nullptr && term.type->is_quantity && other.constant &&
      !kube::Quantity::parse(other.constant->as_string()))
    out.type = nullptr;
  if (!is_empty) out.text = std::min(term.text, other.text);
  if (!is_alike || (!is_empty && !other.constant)) out.type = common_type(term.type, other.type);
  out.present = out.not_null = any_of({term.present, other.present});
  out.errs_if_absent = other.errs_if_absent;
  out.parts.clear();
  if (other.layers == term.layers)
    out.probes.insert(out.probes.end(), other.probes.begin(), other.probes.end());
  return out;
}

Term assuming(Term term, Sort sort) {
  if (term.sort() != Sort::kAny || term.constant) return term;
  term.type = type_of(sort);
  if (sort == Sort::kMap) {
    static const Schema any_struct{Schema::Type::kStruct};
    term.type = &any_struct;
  }
  if (term.absent_if_empty) term.or_empty.reset();
  for (Probe* probe : term.probes) {
    if (term.layers == 0 && probe->type == nullptr) probe->type = term.type;
  }
  return term;
}

Code or_empty(const Term& term) {
  if (term.is_sure()) return term.value;
  if (term.or_empty) return *term.or_empty;
  const Code empty = literal(empty_of(term.sort()).value_or(Value::integer(0)));
  return term.chain ? or_value(term, empty) : choose(term.present, term.value, empty);
}

Code or_null(const Term& term) {
  const Term whole = collapsed(term);
  return choose(whole.present, whole.is_sure() ? whole.value : as_dyn(whole.value), atom("null"));
}

Code as_text(const Term& term) {
  return over(term.otherwise ? collapsed(term) : term, [](const Term& each) {
    if (each.constant)
      return each.constant->is_string() ? each.value : quote(to_json(*each.constant, kGoJson));
    if (each.sort() == Sort::kList || each.sort() == Sort::kMap)
      refuse("CEL cannot write a list or a map as JSON text");
    const bool is_text = each.sort() == Sort::kText && !each.type->is_quantity;
    return is_text ? each.value : function("string", {each.value});
  });
}

Code is_truthy(const Term& term) {
  return over(term, [](const Term& each) {
    if (const auto value = each.constant)
      return boolean(value->is_number() || value->as_bool() || value->size() > 0);
    switch (each.sort()) {
      case Sort::kBool:
        return each.value;
      case Sort::kText:
        return operate(each.value, "!=", quote(""));
      case Sort::kList:
      case Sort::kMap:
        return Each(each.value, "item").exists({});
      case Sort::kAny:
        return negated(is_one_of(each.value, {quote(""), boolean(false), list_of({}), map_of({})}));
      default:
        return Code();
    }
  });
}

Code over(const Term& term, const std::function<Code(const Term&)>& use,
          const std::vector<Value>& spare) {
  if (term.is_sure()) return use(term);
  const Code elsewhere =
      term.otherwise ? over(*term.otherwise, use, spare) : use(Term::of(Value()));
  const auto serves = [&](Value value) { return use(Term::of(value)) == elsewhere; };
  const auto with = [&](const Code& value) {
    Term defaulted = sure(term);
    defaulted.value = value;
    return use(defaulted);
  };
  const Code where_present = use(sure(term));
  if (where_present.is_true() || where_present.is_false())
    return choose(term.present, where_present, elsewhere);
  const auto empty = empty_of(term.sort());
  const bool has_many_empties = term.absent_if_empty && term.sort() == Sort::kAny;
  // quantity() takes no default but a quantity.
  const bool is_amount =
      term.type != nullptr && term.type->is_quantity && calls_quantity(where_present);
  if (empty && !is_amount && (term.chain || term.or_empty) && serves(*empty) &&
      (!has_many_empties || serves(Value::boolean(false))))
    return with(or_empty(term));
  std::vector<Value> defaults = spare;
  if (term.otherwise && term.otherwise->constant) defaults.push_back(*term.otherwise->constant);
  defaults.insert(defaults.end(), {Value::integer(0), Value::boolean(true)});
  if (is_amount) defaults = {Value::string("0")};
  for (const Value value : term.chain ? defaults : std::vector<Value>()) {
    const Term candidate = Term::of(value);
    if ((candidate.sort() == term.sort() || term.sort() == Sort::kAny) && serves(value))
      return with(or_value(term, candidate.value));
  }
  return choose(term.present, where_present, elsewhere);
}

Items::Items(const Term& list) : Each(list.value, item_name(list.name)) {
  term = list.derived(item, list.type != nullptr ? list.type->element : nullptr);
  if (list.type != nullptr && !list.type->merge_keys.empty())
    term.keyed_by = list.type->merge_keys[0];
  if (term.layers > 0) {
    --term.layers;
    return;
  }
  for (Probe*& probe : term.probes) {
    probe = &probe->items();
    if (term.type != nullptr) probe->type = term.type;
  }
}

Term listed_if_plural(const Term& term) {
  if (term.type != nullptr || term.constant || !term.name.ends_with('s') ||
      term.value->form == Code::Form::kLocal)
    return term;
  return term.derived(list_of({term.value}).call("flatten"), list_type(nullptr));
}

}  // namespace usher::convert
