// JMESPath.
#include "engine/jmespath/query.h"

#include <algorithm>

#include <fmt/core.h>

#include "engine/convert/site.h"
#include "engine/jmespath/syntax.h"
#include "engine/value/json.h"
#include "engine/value/text.h"

namespace usher::convert {
namespace {

using jmespath::Expr;
using jmespath::Op;

// `{{ x }}` is x again, once it has been JSON text. It is parsed as a map with only this key.
constexpr std::string_view kAsJson = "\uE002";

// Labels and numbers hold no backtick that could end the literal.
void mark_json_holes(Holed& source) {
  for (std::size_t i = 0; i < source.holes.size(); ++i) {
    const Term& hole = source.holes[i];
    const bool has_labels = hole.name.ends_with("abels") || hole.name.ends_with("elector");
    if (hole.sort() != Sort::kInteger && (hole.sort() != Sort::kMap || !has_labels)) continue;
    source.text = replace_all(source.text, fmt::format("`{}`", Holed::mark(i)),
                              fmt::format(R"(`{{"{}": "{}"}}`)", kAsJson, Holed::mark(i)));
  }
}

Code are_equal(const Term& a, const Term& b) {
  if (a.constant && b.constant) return boolean(*a.constant == *b.constant);
  const auto is_number = [](Sort sort) { return sort == Sort::kInteger || sort == Sort::kReal; };
  const bool may_be = a.sort() == b.sort() || a.sort() == Sort::kAny || b.sort() == Sort::kAny;
  if (a.is_null() || b.is_null()) return boolean(false);
  if (!may_be) {
    if (!is_number(a.sort()) || !is_number(b.sort())) return boolean(false);
    return operate(as_dyn(a.value), "==", b.value);
  }
  if (a.sort() == Sort::kBool && (b.value.is_true() || b.value.is_false()))
    return b.value.is_true() ? a.value : negated(a.value);
  return operate(a.value, "==", b.value);
}

class Translator {
 public:
  Translator(const Site& site, const Holed& source) : site_(site), source_(source) {}

  // `current` is null at the root, where fields are variables.
  Term walk(const Expr& expr, const Term* current) {
    site_.book->charge();
    const auto& children = expr.children;
    switch (expr.op) {
      case Op::kField:
        return member(expr.name, current);
      case Op::kPath:
        return path(children, current);
      case Op::kCurrent:
        if (current == nullptr) refuse("it reads all the variables as one object");
        return *current;
      case Op::kLiteral:
        if (const auto hole = source_.whole_hole(expr.literal[kAsJson].as_string())) return *hole;
        if (!expr.literal.is_scalar() && source_.has_hole(to_json(expr.literal)))
          refuse("a variable within a list or a map in backticks is not translated");
        return source_.has_hole(expr.literal.as_string())
                   ? source_.fill(expr.literal.as_string(), site_)
                   : Term::of(expr.literal);
      case Op::kIndex:
        return item_at(walk({}, current), expr.literal.as_int());
      case Op::kFlatten:
        return flatten(children[0], current);
      case Op::kProject:
      case Op::kFilter:
      case Op::kValues:
        return project(expr, current, false);
      case Op::kList:
        return select_list(children, current);
      case Op::kPipe: {
        const Term left = lenient(children[0], current);
        return lenient(children[1], &left);
      }
      case Op::kOr:
      case Op::kAnd:
        return logic(expr, current);
      case Op::kNot:
      case Op::kEqual:
      case Op::kNotEqual:
        return Term::of(holds(expr, current), Sort::kBool);
      case Op::kLess:
      case Op::kLessOrEqual:
      case Op::kGreater:
      case Op::kGreaterOrEqual:
        return order(expr, current);
      case Op::kCall: {
        std::vector<Term> args;
        args.reserve(children.size());
        for (const Expr& child : children) args.push_back(lenient(child, current));
        return translate_call(expr.name, args, site_);
      }
      default:
        refuse("slices, {key: value} and &expressions of JMESPath are not translated");
    }
  }

 private:
  Term lenient(const Expr& expr, const Term* current) {
    Term term = walk(expr, current);
    term.not_null = term.present;
    return term;
  }

  Term member(std::string_view name, const Term* current) {
    if (!source_.has_hole(name))
      return current != nullptr ? field(*current, name) : site_.lookup(std::string(name));
    if (current == nullptr) refuse("a variable picks the variable to read");
    return field(*current, source_.fill(name, site_));
  }

  Term path(std::span<const Expr> steps, const Term* current) {
    Term term = walk(steps.front(), current);
    for (const Expr& step : steps.subspan(1)) {
      if (step.op != Op::kCall || term.is_sure() || term.otherwise) {
        term = walk(step, &term);
        continue;
      }
      // A missing key ends the path before the call.
      const Term argument = term.not_null.is_true() ? sure(term) : strict(term);
      Term result = walk(step, &argument);
      if (term.not_null.is_true()) {
        Term emptied = sure(term);
        emptied.value = or_empty(assuming(term, step.name == "keys" ? Sort::kMap : Sort::kAny));
        if (step.name == "keys" && result.is_sure()) result.or_empty = walk(step, &emptied).value;
        result.present = all_of({term.present, result.present});
      }
      term = std::move(result);
    }
    return term;
  }

  static Term item_at(const Term& given, std::int64_t index) {
    const Term list = assuming(collapsed(given), Sort::kList);
    if (list.sort() != Sort::kList) return Term::of(Value());
    const Code all = or_empty(list);
    const Code size = all.call("size");
    const auto place = [&](const Code& of) {
      return index >= 0 ? number(index) : operate(of.call("size"), "-", number(-index));
    };
    Term item = Items(sure(list)).term;
    item.value = list.value.index(place(list.value));
    item.present =
        index >= 0 ? operate(size, ">", number(index)) : operate(size, ">=", number(-index));
    // A list that is missing makes the rest missing too, and one that is short makes it null.
    item.not_null = list.present == list.not_null
                        ? item.present
                        : any_of({all_of({list.not_null, negated(list.present)}), item.present});
    if (index >= 0) item.chain = (list.chain ? *list.chain : all).index(number(index), true);
    return item;
  }

  static Term source_of(const Term& given, Sort sort) {
    const Term source = assuming(collapsed(given), sort);
    return source.sort() == sort ? source : Term::of(Value());
  }

  Term forgiven(const Term& term) const {
    if (term.value->fallible && !term.value.mentions(atom("resource")) &&
        std::ranges::none_of(source_.holes, [](const Term& hole) { return hole.value->fallible; }))
      refuse("an error before [] or [? ] gives null in JMESPath, and CEL cannot catch an error");
    return term;
  }

  Term flatten(const Expr& inner, const Term* current) {
    if (inner.op == Op::kProject || inner.op == Op::kFilter || inner.op == Op::kValues)
      return forgiven(project(inner, current, true));
    Term list = source_of(forgiven(lenient(inner, current)), Sort::kList);
    if (list.is_null() || list.constant) return list;
    if (!list.parts.empty()) return joined(list);
    if (sort_of(list.type->element) != Sort::kList) return list;
    return each_of(list, true, [](const Term& item) { return std::pair(item, Code()); });
  }

  // [a, b][]
  static Term joined(const Term& list) {
    std::vector<Code> lists;
    Term out{.present = list.present,
             .not_null = list.present,
             .errs_if_absent = false,
             .text = list.text,
             .name = list.name,
             .layers = 1};
    Type item = nullptr;
    for (const Term& given : list.parts) {
      const Term part = assuming(collapsed(given), Sort::kList);
      const bool is_list = part.sort() == Sort::kList;
      const Term one = is_list ? Items(sure(part)).term : part;
      item = lists.empty() ? one.type : common_type(item, one.type);
      out.keyed_by = lists.empty() || out.keyed_by == one.keyed_by ? one.keyed_by : "";
      lists.push_back(is_list ? or_empty(part)
                              : choose(part.present, list_of({part.value}), list_of({})));
      if (one.layers == 0)
        out.probes.insert(out.probes.end(), one.probes.begin(), one.probes.end());
    }
    out.type = list_type(item);
    out.or_empty = out.value = concat(lists);
    return out;
  }

  // `body` gives a value for an item, and whether to keep it.
  template <class Body>
  static Term each_of(const Term& list, bool flattens, Body body) {
    Items items(sure(list));
    const auto [given, filter] = body(items.term);
    const Term value = collapsed(given);
    const bool spreads = flattens && value.sort() == Sort::kList;
    const Term item = spreads ? Items(sure(value)).term : value;
    const auto build = [&](const Code& range) {
      items.range = range;
      if (value.is_null()) return list_of({});
      if (spreads) return items.flat_map(or_empty(value), filter);
      const Code all = items.map(value.value, choose(filter, value.present, boolean(false)));
      const bool may_hold_lists = flattens && value.type == nullptr && !(value.value == items.item);
      return may_hold_lists ? all.call("flatten") : all;
    };
    Term out = item.derived(build(list.value), list_type(item.type));
    ++out.layers;
    out.present = out.not_null = list.present;
    out.errs_if_absent = list.errs_if_absent;
    if (!list.is_sure()) out.or_empty = build(or_empty(list));
    if (out.value == list.value) out.chain = list.chain;
    return out;
  }

  Term project(const Expr& expr, const Term* current, bool flattens) {
    Term source = lenient(expr.children[0], current);
    if (expr.op != Op::kProject) forgiven(source);
    const auto view = source.view;
    if (expr.op == Op::kValues && !view) {
      const Term map = source_of(source, Sort::kMap);
      if (map.is_null()) return map;
      Term emptied = sure(map);
      emptied.value = or_empty(map);
      source = translate_call("values", {sure(map)}, site_);
      source.present = map.present;
      source.or_empty = translate_call("values", {emptied}, site_).value;
    }
    Term list = source_of(source, Sort::kList);
    if (list.is_null()) return list;
    return each_of(list, flattens, [&](const Term& each) {
      const Term item = view && expr.op == Op::kValues ? view(each) : each;
      return std::pair(lenient(expr.children[1], &item),
                       expr.op == Op::kFilter ? holds(expr.children[2], &item) : Code());
    });
  }

  Term select_list(std::span<const Expr> children, const Term* current) {
    std::vector<Term> parts;
    for (const Expr& child : children) parts.push_back(lenient(child, current));
    Term list = list_term(std::move(parts), site_.book->arena);
    if (current == nullptr || current->is_sure()) return list;
    list.constant.reset();
    list.present = current->present;
    list.not_null = current->not_null;
    list.errs_if_absent = false;
    return list;
  }

  Term logic(const Expr& expr, const Term* current) {
    const Term left = lenient(expr.children[0], current);
    const Term right = lenient(expr.children[1], current);
    const auto is_flag = [](const Term& term) {
      return term.is_sure() && term.sort() == Sort::kBool;
    };
    if (is_flag(left) && is_flag(right)) return Term::of(holds(expr, current), Sort::kBool);
    if (expr.op == Op::kOr) return either(left, right);
    const Term first = collapsed(left);
    if (first.sort() != Sort::kBool || !is_flag(right))
      refuse("&& is translated only between conditions");
    Term out = Term::of(choose(first.value, right.value, boolean(false)), Sort::kBool);
    out.present = out.not_null = first.present;
    out.errs_if_absent = first.errs_if_absent;
    return out;
  }

  static void hint(const Term& term, const Term& other) {
    if (!other.constant || other.is_null()) return;
    term.try_value(*other.constant);
    for (const int step : {-1, 1}) {
      if (other.constant->is_int()) term.try_value(Value::integer(other.constant->as_int() + step));
    }
  }

  Term order(const Expr& expr, const Term* current) {
    const Term left = collapsed(lenient(expr.children[0], current));
    const Term right = collapsed(lenient(expr.children[1], current));
    hint(left, right);
    hint(right, left);
    for (const Term* side : {&left, &right}) {
      if (side->sort() != Sort::kInteger && side->sort() != Sort::kReal &&
          side->sort() != Sort::kAny)
        return Term::of(Value());
    }
    const char* symbol = expr.op == Op::kLess          ? "<"
                         : expr.op == Op::kLessOrEqual ? "<="
                         : expr.op == Op::kGreater     ? ">"
                                                       : ">=";
    Term out = Term::of(operate(left.value, symbol, right.value), Sort::kBool);
    out.present = out.not_null = all_of({left.present, right.present});
    return out;
  }

  // Whether its value is true, or any other that JMESPath takes for true.
  Code holds(const Expr& expr, const Term* current) {
    const auto& children = expr.children;
    if (expr.op == Op::kNot) return negated(holds(children[0], current));
    if (expr.op == Op::kAnd)
      return choose(holds(children[0], current), holds(children[1], current), boolean(false));
    if (expr.op == Op::kOr)
      return choose(holds(children[0], current), {}, holds(children[1], current));
    if (expr.op != Op::kEqual && expr.op != Op::kNotEqual) return is_truthy(lenient(expr, current));
    const Term left = lenient(children[0], current), right = lenient(children[1], current);
    hint(left, right);
    hint(right, left);
    const Code equal = over(left, [&](const Term& a) {
      return over(right, [&](const Term& b) { return are_equal(a, b); });
    });
    return expr.op == Op::kEqual ? equal : negated(equal);
  }

  const Site& site_;
  const Holed& source_;
};

}  // namespace

Term translate_query(std::string_view text, const Site& site, const Term* input) {
  Holed source = Holed::of(text, site);
  mark_json_holes(source);
  const auto tree =
      jmespath::parse({source.text, {}}, jmespath::Dialect::kPolicy, site.book->arena);
  if (!tree) {
    refuse(source.holes.empty() ? tree.error().message
                                : "a {{ }} outside quotes builds the text of an expression");
  }
  // Such as a wrong number of arguments.
  if (const auto query = jmespath::Query::compile({source.text, {}});
      query && !query->warnings().empty())
    refuse(query->warnings().front().message);
  return Translator(site, source).walk(*tree, input);
}

}  // namespace usher::convert
