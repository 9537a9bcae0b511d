#include "engine/convert/text_tests.h"

#include <algorithm>

#include "engine/formats/classic/context/scalar_pattern.h"
#include "engine/kube/duration.h"
#include "engine/kube/quantity.h"
#include "engine/kube/semver.h"
#include "engine/kube/wildcard.h"
#include "engine/value/build.h"
#include "engine/value/json.h"
#include "engine/value/text.h"

namespace usher::convert {
namespace {

using context::ScalarPattern;

bool is_number_sort(const Term& term) {
  return term.sort() == Sort::kInteger || term.sort() == Sort::kReal;
}

// Whether text has this form; `parses` says so of a constant.
template <class Parses, class Test>
Code has_form(const Term& term, Parses parses, Test test) {
  if (term.constant)
    return boolean(term.constant->is_string() && parses(term.constant->as_string()));
  const bool may_be = term.sort() == Sort::kText || term.sort() == Sort::kAny;
  return may_be && term.text != Term::Text::kWord ? test(as_text(term)) : boolean(false);
}

std::string_view symbol_of(ScalarPattern::Comparison comparison) {
  static constexpr std::string_view kSymbols[] = {"==", "!=", "<", "<=", ">", ">="};
  return kSymbols[static_cast<int>(comparison)];
}

// A test whose operand is one variable.
Code passes_variable(const Term& value, std::string_view symbol, const Term& operand) {
  // Against an amount, a field that is absent counts as zero.
  if (value.is_null()) {
    const Code zero = compare_quantities(Term::of(Value::integer(0)), symbol, operand);
    return operand.name == "name"
               ? boolean(false)
               : all_of({is_number_sort(operand) ? Code() : is_quantity(operand), zero});
  }
  if (is_number_sort(value) && is_number_sort(operand))
    return operate(value.value, symbol, operand.value);
  const bool is_equality = symbol == "==" || symbol == "!=";
  Code as_words = is_equality ? operate(as_text(value), symbol, as_text(operand)) : boolean(false);
  if (is_equality && (operand.name == "name" || operand.name == "namespace")) return as_words;
  const auto is_amount = [](const Term& term) {
    return is_number_sort(term) ? Code() : is_quantity(term);
  };
  return pick(all_of({is_amount(value), is_amount(operand)}),
              compare_quantities(value, symbol, operand), as_words);
}

Code passes_test(const Term& value, const ScalarPattern::Test& test, const Holed& holed,
                 const Site& site) {
  const std::string_view symbol = symbol_of(test.comparison);
  const bool is_equality = test.comparison <= ScalarPattern::Comparison::kNotEqual;
  if (const auto operand = holed.whole_hole(test.text))
    return over(*operand, [&](const Term& each) {
      return each.constant ? fits_leaf(value, *each.constant, {}, site)
                           : passes_variable(value, symbol, each);
    });
  if (value.is_null()) return boolean(test.passes({}, site.book->arena));
  if (holed.has_hole(test.text) && !is_equality) refuse("an amount is built from a variable");
  const auto answer = [&](Value sample) { return boolean(test.passes(sample, site.book->arena)); };
  const Term operand = site.constant(test.text);
  if (value.sort() == Sort::kInteger && !kube::has_wildcard(test.text) &&
      !holed.has_hole(test.text)) {
    if (!test.quantity)
      return choose(operate(value.value, "==", number(0)), answer(Value::integer(0)),
                    answer(Value::integer(1)));
    constexpr std::int64_t kBillion = 1'000'000'000;
    const __int128 whole = test.quantity->nanos / kBillion;
    if (test.quantity->nanos % kBillion == 0 && whole == static_cast<std::int64_t>(whole))
      return operate(value.value, symbol, number(static_cast<std::int64_t>(whole)));
  }
  Code result = boolean(symbol == "!=");
  if (is_equality && !test.quantity && !test.duration) {
    result = fits_glob(as_text(value), test.text, holed, &site);
    return symbol == "==" ? result : negated(result);
  }
  if (test.quantity) {
    result = pick(is_number_sort(value) ? Code() : is_quantity(value),
                  compare_quantities(value, symbol, operand), result);
  }
  // Only text that is free to be anything may be a duration.
  const bool may_be_time = value.type == nullptr || value.type->type == kube::Schema::Type::kString;
  if (!test.duration || !may_be_time || is_quantity(value).is_true()) return result;
  const Code is_zero = test.quantity ? boolean(false) : operate(as_text(value), "==", quote("0"));
  return pick(any_of({is_duration(value), is_zero}), compare_durations(value, symbol, operand),
              result);
}

Code fits_constant(const Term& value, Value pattern) {
  if (pattern.is_null()) {
    if (value.sort() == Sort::kText) return operate(value.value, "==", quote(""));
    return is_number_sort(value) ? operate(value.value, "==", number(0))
                                 : is_one_of(value.value, {quote(""), number(0), boolean(false)});
  }
  if (pattern.is_bool())
    return value.sort() == Sort::kAny ? operate(value.value, "==", literal(pattern))
                                      : boolean(false);
  if (is_number_sort(value)) return operate(value.value, "==", literal(pattern));
  return operate(as_text(value), "==", quote(to_json(pattern)));
}

}  // namespace

Code fits_glob(const Code& text, std::string_view pattern, const Holed& holed, const Site* site) {
  const auto filled = [&](std::string_view piece) {
    return holed.has_hole(piece) ? holed.fill(piece, *site).value : quote(piece);
  };
  if (text->form == Code::Form::kText && !holed.has_hole(pattern))
    return boolean(kube::wildcard_match(pattern, text->text));
  if (!kube::has_wildcard(pattern)) return operate(text, "==", filled(pattern));
  const std::string_view core = trim(pattern, "*");
  if (core.empty()) return {};
  if (core == "?" && core != pattern) return operate(text, "!=", quote(""));
  if (!kube::has_wildcard(core)) {
    const bool opens = pattern.starts_with('*'), closes = pattern.ends_with('*');
    return text.call(opens && closes ? "contains"
                     : opens         ? "endsWith"
                                     : "startsWith",
                     {filled(core)});
  }
  if (holed.has_hole(pattern)) refuse("a variable stands between wildcards");
  std::string regex = "(?s)^";
  char before = 0;
  for (const char c : pattern) {
    if (contains("\\.+()[]{}|^$", {&c, 1})) regex += '\\';
    regex += c == '*' ? (before == '?' ? "+" : ".*") : c == '?' ? "." : std::string(1, c);
    before = c;
  }
  return text.call("matches", {quote(regex + "$")});
}

Code fits_wildcard(const Term& text, const Term& pattern) {
  if (pattern.constant) return fits_glob(as_text(text), as_text(pattern)->text);
  const bool is_free = pattern.text == Term::Text::kFree &&
                       (pattern.sort() == Sort::kText || pattern.sort() == Sort::kAny);
  if (!is_free) return operate(as_text(text), "==", as_text(pattern));
  const Code regex = as_text(pattern)
                         .call("replace", {quote("\\E"), quote(R"(\E\\E\Q)")})
                         .call("replace", {quote("*"), quote("\\E.*\\Q")})
                         .call("replace", {quote("?"), quote("\\E.\\Q")});
  return as_text(text)
      .call("matches", {concat({quote("(?s)^\\Q"), regex, quote("\\E$")})})
      .noted(
          "As in the classic rule, a * or ? in the object's own value is a wildcard. Where that "
          "is not wanted, == or `in` is enough.");
}

Code is_numeric(const Term& term) {
  if (is_number_sort(term)) return {};
  return has_form(
      term, [](std::string_view text) { return parse_double(text).has_value(); },
      [](const Code& text) {
        return text.call("matches",
                         {quote("^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?$")});
      });
}

Code is_quantity(const Term& term) {
  if (!term.constant && term.type != nullptr && term.type->is_quantity) return {};
  return has_form(
      term, [](std::string_view text) { return kube::Quantity::parse(text).has_value(); },
      [](const Code& text) { return function("isQuantity", {text}); });
}

Code is_duration(const Term& term) {
  return has_form(
      term, [](std::string_view text) { return text != "0" && kube::parse_duration(text); },
      [](const Code& text) {
        return text.call("matches", {quote("^[-+]?([0-9]*[.]?[0-9]+([num]?s|m|h))+$")});
      });
}

Code is_version(const Term& term) {
  return has_form(
      term, [](std::string_view text) { return kube::SemVer::parse(text).has_value(); },
      [](const Code& text) { return function("isSemver", {text}); });
}

Code compare_quantities(const Term& a, std::string_view symbol, const Term& b) {
  const Code left = function("quantity", {as_text(a)}), right = function("quantity", {as_text(b)});
  if (symbol == "==" || symbol == "!=") return operate(left, symbol, right);
  const Code strictly =
      left.call(symbol == ">" || symbol == "<=" ? "isGreaterThan" : "isLessThan", {right});
  return symbol.size() == 1 ? strictly : negated(strictly);
}

Code compare_durations(const Term& a, std::string_view symbol, const Term& b) {
  const auto duration = [](const Term& term) {
    if (!is_number_sort(term)) return function("duration", {as_text(term)});
    const Code whole =
        term.constant ? quote(std::to_string(static_cast<std::int64_t>(term.constant->as_double())))
                      : function("string", {function("int", {term.value})});
    return function("duration", {concat({whole, quote("s")})});
  };
  return operate(duration(a), symbol, duration(b));
}

Code pick(const Code& test, const Code& then, const Code& otherwise) {
  if (then.is_false()) return all_of({otherwise, negated(test)});
  if (otherwise.is_false()) return all_of({test, then});
  if (otherwise.is_true()) return any_of({negated(test), then});
  return choose(test, then, otherwise);
}

Code fits_leaf(const Term& value, Value pattern, const Holed& holed, const Site& site) {
  site.book->charge();
  const ScalarPattern leaf(pattern);
  const bool is_fixed = !holed.has_hole(pattern.as_string());
  const auto answer = [&](Value sample) { return boolean(leaf.matches(sample, site.book->arena)); };
  if (const Term list = listed_if_plural(value); list.sort() == Sort::kList) {
    const Items items(list);
    return items.all(fits_leaf(items.term, pattern, holed, site));
  }
  if (value.constant && is_fixed) return answer(*value.constant);
  if (value.sort() == Sort::kMap) return boolean(false);
  if (value.sort() == Sort::kBool && is_fixed)
    return choose(value.value, answer(Value::boolean(true)), answer(Value::boolean(false)));
  if (!pattern.is_string()) {
    try_around(value, pattern, site);
    return fits_constant(value, pattern);
  }
  std::vector<Code> alternatives;
  for (const auto& terms : leaf.alternatives()) {
    std::vector<Code> all;
    for (const ScalarPattern::Term& term : terms) {
      std::vector<Code> tests;
      for (const ScalarPattern::Test& test : term.tests) {
        if (!holed.has_hole(test.text)) try_pattern(value, test.text, site);
        tests.push_back(passes_test(value, test, holed, site));
      }
      all.push_back(term.any ? any_of(tests) : all_of(tests));
    }
    alternatives.push_back(all_of(all));
  }
  return any_of(alternatives);
}

void try_pattern(const Term& term, std::string_view pattern, const Site& site) {
  if (term.sort() == Sort::kList) return try_pattern(Items(term).term, pattern, site);
  const auto add = [&](const std::string& text) {
    term.try_value(make_string(text, site.book->arena));
  };
  const std::string shortest = replace_all(replace_all(pattern, "?", "a"), "*", "");
  add(shortest);
  add(kube::has_wildcard(pattern) ? replace_all(replace_all(pattern, "?", "a"), "*", "a")
                                  : shortest + "a");
  if (kube::has_wildcard(pattern) && !shortest.empty())
    add(shortest.substr(0, shortest.size() - 1));
  if (shortest == "true" || shortest == "false") term.try_value(Value::boolean(shortest == "true"));
  const std::size_t digits = std::min(shortest.find_first_not_of("0123456789"), shortest.size());
  constexpr std::size_t kMostDigits = 15;
  const auto amount = digits <= kMostDigits ? parse_int(shortest.substr(0, digits)) : std::nullopt;
  for (const int step : {-1, 0, 1}) {
    if (!amount) break;
    add(std::to_string(*amount + step) + shortest.substr(digits));
    if (digits == shortest.size()) term.try_value(Value::integer(*amount + step));
  }
}

void try_around(const Term& term, Value operand, const Site& site) {
  for (const Value item : operand.items()) try_around(term, item, site);
  if (operand.is_string() && ScalarPattern::is_range(operand.as_string())) {
    for (const std::string_view end : split(operand.as_string(), '-')) try_pattern(term, end, site);
  } else if (operand.is_string()) {
    try_pattern(term, operand.as_string(), site);
  } else if (operand.is_scalar() && !operand.is_null()) {
    try_pattern(term, to_json(operand), site);
  }
}

}  // namespace usher::convert
