// The functions of JMESPath that CEL can say exactly.
#include <algorithm>

#include <fmt/core.h>

#include "engine/builtins/random_match.h"
#include "engine/convert/site.h"
#include "engine/convert/text_tests.h"
#include "engine/value/build.h"
#include "engine/value/text.h"

namespace usher::convert {
namespace {

struct Invocation {
  // Null is an error for any typed parameter.
  Term arg(std::size_t index, Sort sort = Sort::kAny) const {
    const Term term = assuming(required(args[index]), sort);
    if (sort != Sort::kAny && term.sort() != sort)
      refuse(fmt::format("argument {} of {}() has the wrong type", index + 1, name));
    return term;
  }
  Code text(std::size_t index) const { return as_text(arg(index, Sort::kText)); }
  std::string_view fixed_text(std::size_t index) const {
    if (!args[index].constant || !args[index].constant->is_string())
      refuse(fmt::format("argument {} of {}() is translated only as fixed text", index + 1, name));
    return args[index].constant->as_string();
  }
  // Has the proof try the first argument with the second in and around it.
  void hint() const {
    if (args[1].constant && args[1].constant->is_string())
      try_pattern(args[0], fmt::format("*{}*", args[1].constant->as_string()), site);
  }
  Term like_first(const Code& code, Type type) const { return arg(0).derived(code, type); }
  Term text_like_first(const Code& code) const {
    Term out = like_first(code, type_of(Sort::kText));
    out.text = std::min(out.text, Term::Text::kPlain);
    return out;
  }

  std::string_view name;
  const std::vector<Term>& args;
  const Site& site;
};

Term flag(const Code& code) { return Term::of(code, Sort::kBool); }

Term contains_call(const Invocation& call) {
  const Term whole = call.arg(0);
  const Term& part = call.args[1];
  const auto in_text = [&](const Term& each) {
    const bool may_be_text =
        each.sort() == Sort::kText || (each.sort() == Sort::kAny && !each.constant);
    return may_be_text ? whole.value.call("contains", {each.value}) : boolean(false);
  };
  const auto in_list = [&](const Term& each) {
    const Items items(assuming(whole, Sort::kList));
    if (each.constant) items.term.try_value(*each.constant);
    const Sort sort = items.term.sort();
    const bool differs = sort != each.sort() && sort != Sort::kAny && each.sort() != Sort::kAny;
    return differs || each.is_null() ? boolean(false)
                                     : items.exists(operate(items.item, "==", each.value));
  };
  for (const Term& item : whole.parts) {
    if (item.constant) part.try_value(*item.constant);
  }
  const bool is_list = whole.sort() == Sort::kList;
  if (!is_list) call.hint();
  if (whole.sort() == Sort::kAny && whole.name.ends_with('s') &&
      whole.value->form != Code::Form::kLocal) {
    const Code is_text = operate(function("type", {whole.value}), "==", atom("string"));
    return flag(choose(is_text, over(part, in_text), over(part, in_list)));
  }
  return flag(after_evaluating({whole.value}, is_list ? over(part, in_list) : over(part, in_text)));
}

Term length_call(const Invocation& call) {
  Term term = call.args[0];
  // The length of any empty value will do for another's.
  if (const auto other = term.otherwise ? term.otherwise->constant : std::nullopt;
      other && other->size() == 0 && (other->is_string() || !other->is_scalar()))
    return Term::of(or_empty(term).call("size"), Sort::kInteger);
  term = call.arg(0);
  if (term.sort() == Sort::kList) Items items(term);
  return Term::of(term.value.call("size"), Sort::kInteger);
}

Term members_call(const Invocation& call) {
  const Term map = call.arg(0, Sort::kMap);
  if (map.member) refuse("the fields of this object are not translated as a whole");
  const bool wants_keys = call.name == "keys";
  const Each each(map.value, "key");
  const Code body = wants_keys ? each.item : map.value.index(each.item);
  Term out{Code({Code::Form::kLoop, "map", {each.range, each.position, each.item, {}, body}}),
           list_type(wants_keys ? type_of(Sort::kText) : map.type->element)};
  out.name = wants_keys ? "keys" : "values";
  out.text = wants_keys ? Term::Text::kPlain : field(map, Term::of(each.item, Sort::kText)).text;
  out.layers = 1;
  for (Probe* probe : map.probes) {
    probe->keys().is_plain = true;
    probe->entries().type = map.type->element;
    out.probes.push_back(wants_keys ? &probe->keys() : &probe->entries());
  }
  return out;
}

Term affix_call(const Invocation& call) {
  call.hint();
  return flag(
      call.text(0).call(call.name == "starts_with" ? "startsWith" : "endsWith", {call.text(1)}));
}

Term case_call(const Invocation& call) {
  return call.like_first(call.text(0).call(call.name == "to_upper" ? "upperAscii" : "lowerAscii"),
                         type_of(Sort::kText));
}

Term equal_fold_call(const Invocation& call) {
  call.hint();
  return flag(operate(call.text(0).call("lowerAscii"), "==", call.text(1).call("lowerAscii")));
}

Term split_call(const Invocation& call) {
  call.hint();
  Term out = call.text_like_first(call.text(0).call("split", {call.text(1)}));
  out.type = list_type(out.type);
  out.name = "parts";
  ++out.layers;
  return out;
}

Term join_call(const Invocation& call) {
  const Term list = call.arg(1, Sort::kList);
  Term out =
      Items(list).term.derived(list.value.call("join", {call.text(0)}), type_of(Sort::kText));
  if (!list.parts.empty()) {
    std::vector<Code> pieces;
    for (const Term& part : list.parts) {
      if (!pieces.empty()) pieces.push_back(call.text(0));
      pieces.push_back(required(part).value);
    }
    out.value = concat(pieces);
  }
  out.text = std::min({list.text, call.args[0].text, Term::Text::kPlain});
  return out;
}

Term replace_call(const Invocation& call) {
  call.hint();
  std::vector<Code> args{call.text(1), call.text(2)};
  if (call.args.size() > 3) args.push_back(call.arg(3, Sort::kInteger).value);
  Term out = call.text_like_first(call.text(0).call("replace", args));
  out.text = std::min(out.text, call.args[2].text);
  return out;
}

Term trim_prefix_call(const Invocation& call) {
  call.hint();
  const Code text = call.text(0), prefix = call.text(1);
  return call.text_like_first(choose(text.call("startsWith", {prefix}),
                                     text.call("substring", {prefix.call("size")}), text));
}

Term truncate_call(const Invocation& call) {
  const Code text = call.text(0), most = call.arg(1, Sort::kInteger).value;
  return call.text_like_first(choose(operate(text.call("size"), ">", most),
                                     text.call("substring", {number(0), most}), text));
}

// Has the proof try the second argument with matches of the first, alone and within more text.
void try_matches(const Invocation& call) {
  builtins::Ambient ambient{.random_seed = "samples"};
  Arena& arena = call.site.book->arena;
  for (int i = 0; i < 3 && call.args[0].constant; ++i) {
    const auto sample = builtins::random_match(call.fixed_text(0), ambient, arena);
    if (!sample) continue;
    call.args[1].try_value(*sample);
    call.args[1].try_value(make_string(fmt::format("{0}a{0}", sample->as_string()), arena));
  }
}

Term regex_match_call(const Invocation& call) {
  try_matches(call);
  return flag(as_text(call.arg(1)).call("matches", {call.text(0)}));
}

Term regex_replace_call(const Invocation& call) {
  const std::string_view pattern = call.fixed_text(0);
  try_matches(call);
  const Term text = call.arg(1), replacement = call.arg(2);
  const Code result = replace_matches(pattern, text, replacement, call.name == "regex_replace_all");
  Term out =
      text.derived(after_evaluating({replacement.value}, result, quote("")), type_of(Sort::kText));
  out.text = std::min({text.text, replacement.text, Term::Text::kPlain});
  return out;
}

Term label_match_call(const Invocation& call) {
  const Term wanted = call.arg(0, Sort::kMap), labels = call.arg(1, Sort::kMap);
  const auto has = [&](const Term& key, const Term& value) {
    const Term label = field(labels, key);
    if (value.constant) label.try_value(*value.constant);
    return label.is_null() ? boolean(false)
                           : all_of({label.present, operate(label.value, "==", value.value)});
  };
  std::vector<Code> tests;
  for (const auto& [key, value] : wanted.constant.value_or(Value()).members())
    tests.push_back(has(Term::of(Value::string(key)), Term::of(value)));
  if (!wanted.constant) {
    const Items keys(translate_call("keys", {wanted}, call.site));
    tests.push_back(keys.all(has(keys.term, field(wanted, keys.term))));
  }
  return flag(after_evaluating({labels.value}, all_of(tests)));
}

Term pattern_match_call(const Invocation& call) {
  if (call.args[0].constant) try_pattern(call.args[1], call.fixed_text(0), call.site);
  const Term text = call.arg(1);
  return flag(after_evaluating({text.value}, fits_wildcard(text, call.arg(0, Sort::kText))));
}

Term to_string_call(const Invocation& call) {
  const Term term = collapsed(call.args[0]);
  return term.derived(as_text(term), type_of(Sort::kText));
}

Term to_number_call(const Invocation& call) {
  Term term = collapsed(call.args[0]);
  if (term.sort() == Sort::kInteger || term.sort() == Sort::kReal) return term;
  if (term.constant) {
    const auto real = parse_double(term.constant->as_string());
    return Term::of(real ? whole_or_real(*real) : Value());
  }
  term.try_value(Value::string("1"));
  Term out = Term::of(function("double", {term.value}), Sort::kReal);
  out.present = out.not_null = over(term, is_numeric);
  return out;
}

Term to_array_call(const Invocation& call) {
  Term term = listed_if_plural(collapsed(call.args[0]));
  const bool is_list = term.sort() == Sort::kList;
  if (is_list && term.is_sure()) return term;
  Term out = term.derived(
      is_list ? choose(term.present, as_dyn(term.value), as_dyn(list_of({atom("null")})))
              : list_of({or_null(term)}),
      list_type(is_list ? term.type->element : term.type));
  if (!is_list) ++out.layers;
  return out;
}

Term not_null_call(const Invocation& call) {
  Term out = call.args.back();
  for (std::size_t i = call.args.size() - 1; i-- > 0;) out = either(call.args[i], out, true);
  return out;
}

Term sort_call(const Invocation& call) {
  const Term list = call.arg(0, Sort::kList);
  return call.like_first(list.value.call("sort"), list.type);
}

Term arithmetic_call(const Invocation& call) {
  if (call.arg(0).sort() != Sort::kInteger || call.arg(1).sort() != Sort::kInteger)
    refuse(fmt::format("{}() is translated only for whole numbers", call.name));
  const char* symbol = call.name == "add" ? "+" : call.name == "subtract" ? "-" : "*";
  return Term::of(operate(call.arg(0).value, symbol, call.arg(1).value), Sort::kInteger);
}

Term base64_decode_call(const Invocation& call) {
  call.args[0].try_value(Value::string("YQ=="));
  return Term::of(function("string", {function("base64.decode", {call.text(0)})}).risky(),
                  Sort::kText);
}

Term base64_encode_call(const Invocation& call) {
  return Term::of(function("base64.encode", {function("bytes", {call.text(0)})}), Sort::kText);
}

Term parse_json_call(const Invocation& call) {
  for (const char* sample : {R"(["a", "b"])", "[]"}) call.args[0].try_value(Value::string(sample));
  Term out = Term::of(function("json.unmarshal", {call.text(0)}).risky(), Sort::kAny);
  out.name = "values";
  return out;
}

constexpr std::pair<std::string_view, Term (*)(const Invocation&)> kTranslations[] = {
    {"add", arithmetic_call},
    {"base64_decode", base64_decode_call},
    {"base64_encode", base64_encode_call},
    {"contains", contains_call},
    {"ends_with", affix_call},
    {"equal_fold", equal_fold_call},
    {"join", join_call},
    {"keys", members_call},
    {"label_match", label_match_call},
    {"length", length_call},
    {"multiply", arithmetic_call},
    {"not_null", not_null_call},
    {"parse_json", parse_json_call},
    {"pattern_match", pattern_match_call},
    {"regex_match", regex_match_call},
    {"regex_replace_all", regex_replace_call},
    {"regex_replace_all_literal", regex_replace_call},
    {"replace", replace_call},
    {"replace_all", replace_call},
    {"sort", sort_call},
    {"split", split_call},
    {"starts_with", affix_call},
    {"subtract", arithmetic_call},
    {"to_array", to_array_call},
    {"to_lower", case_call},
    {"to_number", to_number_call},
    {"to_string", to_string_call},
    {"to_upper", case_call},
    {"trim_prefix", trim_prefix_call},
    {"truncate", truncate_call},
    {"values", members_call},
};

}  // namespace

Term translate_call(std::string_view name, const std::vector<Term>& args, const Site& site) {
  for (const auto& [known, translate] : kTranslations) {
    if (known == name) return translate({name, args, site});
  }
  refuse(fmt::format("{}() is not translated", name));
}

}  // namespace usher::convert
