#include "engine/jmespath/interpreter.h"

#include <algorithm>

#include <fmt/core.h>

#include "engine/builtins/unicode.h"
#include "engine/value/text.h"

namespace usher::jmespath {
namespace {

constexpr std::uint64_t kStepsToSuggestAName = 1000;

bool is_truthy(Value value) { return value.is_number() || value.as_bool() || value.size() > 0; }

Value item_at(Value list, std::int64_t index) {
  const auto size = static_cast<std::int64_t>(list.items().size());
  if (index < 0) index += size;
  return index >= 0 && index < size ? list.items()[static_cast<std::size_t>(index)] : Value();
}

// Calls `take` with each position that [start:stop:step] picks out of `count`.
template <class Take>
void for_slice(std::span<const Value> bounds, std::size_t count, Take take) {
  const auto size = static_cast<std::int64_t>(count);
  const std::int64_t step = std::clamp(bounds[2].as_int(1), -size - 1, size + 1);
  const std::int64_t low = step < 0 ? -1 : 0;
  const std::int64_t high = size + low;
  const auto place = [&](Value bound, std::int64_t otherwise) {
    if (bound.is_null()) return otherwise;
    return std::clamp(bound.as_int() + (bound.as_int() < 0 ? size : 0), low, high);
  };
  const std::int64_t stop = place(bounds[1], step < 0 ? low : high);
  for (auto at = place(bounds[0], step < 0 ? high : low); step < 0 ? at > stop : at < stop;
       at += step)
    take(static_cast<std::size_t>(at));
}

bool ends_in_slice(const Expr& expr) {
  return (expr.op == Op::kPath ? expr.children.back() : expr).op == Op::kSlice;
}

}  // namespace

Value Interpreter::variables_root() {
  static constexpr Member kMark{};
  return Value::object({&kMark, 0});
}

Result<Value> Interpreter::run(const Expr& expr, Value root) {
  root_ = root;
  if (const Step value = eval(expr, root)) return *value;
  if (missing_ == nullptr) return tl::make_unexpected(*std::move(failure_));
  return fail(source_.at(missing_->offset),
              "Unknown key \"" + std::string(missing_->name) + "\" in path", Cause::kNotFound);
}

Interpreter::Step Interpreter::stop(const Expr& expr, std::string message) {
  arena_.charge(expr.offset / 64);
  failure_ = Diagnostic{source_.at(expr.offset), std::move(message)};
  return std::nullopt;
}

Interpreter::Step Interpreter::abandon(Diagnostic failure) {
  failure_ = std::move(failure);
  abandoned_ = true;
  return std::nullopt;
}

Interpreter::Step Interpreter::lenient(const Expr& expr, Value current) {
  const Step value = eval(expr, current);
  if (value || missing_ == nullptr) return value;
  missing_ = nullptr;
  return Value();
}

Interpreter::Step Interpreter::forgiving(const Expr& expr, Value current) {
  const Step value = lenient(expr, current);
  if (value || abandoned_) return value;
  failure_.reset();
  return Value();
}

Interpreter::Step Interpreter::eval(const Expr& expr, Value current) {
  arena_.charge();
  const std::vector<Expr>& children = expr.children;
  switch (expr.op) {
    case Op::kField:
      return field(expr, current);
    case Op::kPath:
      for (const Expr& child : children) {
        // Most steps are fields.
        if (child.op == Op::kField) arena_.charge();
        const Step next = child.op == Op::kField ? field(child, current) : eval(child, current);
        if (!next || (next->is_null() && dialect_ == Dialect::kAssertion)) return next;
        current = *next;
      }
      return current;
    case Op::kIndex:
      return item_at(current, expr.literal.as_int());
    case Op::kSlice:
      return slice(expr, current);
    case Op::kCurrent: {
      if (!current.same_as(variables_root())) return current;
      auto all = variables_->all();
      return all ? *all : abandon(std::move(all).error());
    }
    case Op::kLiteral:
      return lends_ ? expr.literal : deep_copy(expr.literal, arena_);
    case Op::kFlatten:
      return flatten(expr, current);
    case Op::kProject:
    case Op::kValues:
    case Op::kFilter:
      return project(expr, current);
    case Op::kList:
    case Op::kObject:
      return select(expr, current);
    case Op::kMember:
      return eval(children[0], current);
    case Op::kPipe: {
      const Step left = lenient(children[0], current);
      return left ? lenient(children[1], *left) : left;
    }
    case Op::kOr: {
      const Step left = lenient(children[0], current);
      return left && !is_truthy(*left) ? lenient(children[1], current) : left;
    }
    case Op::kAnd: {
      const Step left = lenient(children[0], current);
      return left && is_truthy(*left) ? eval(children[1], current) : left;
    }
    case Op::kNot: {
      const Step inner = lenient(children[0], current);
      return inner ? Step(Value::boolean(!is_truthy(*inner))) : inner;
    }
    case Op::kCall:
      return call(expr, current);
    case Op::kReference:
      return stop(expr, "an &expression can only be given to a function that takes one");
    case Op::kRoot:
      return root_;
    case Op::kVariable:
      return variable(expr);
    case Op::kLet:
      return let(expr, current);
    default:
      return binary(expr, current);
  }
}

Interpreter::Step Interpreter::field(const Expr& expr, Value current) {
  if (!current.is_object()) return Value();
  if (current.same_as(variables_root())) {
    auto value = variables_->get(expr.name);
    if (value) return *value;
    if (value.error().cause != Cause::kNotFound) return abandon(std::move(value).error());
  } else {
    arena_.charge(current.steps_to_find());
    if (const Value* value = current.find(expr.name)) return *value;
  }
  if (dialect_ == Dialect::kAssertion) return Value();
  missing_ = &expr;
  return std::nullopt;
}

Interpreter::Step Interpreter::variable(const Expr& expr) {
  for (const Binding* binding = bindings_; binding != nullptr; binding = binding->outer) {
    arena_.charge();
    if (binding->name == expr.name) return binding->value;
  }
  if (variables_ != nullptr) {
    auto value = variables_->get(expr.name);
    if (value) return *value;
    if (value.error().cause != Cause::kNotFound) return abandon(std::move(value).error());
  }
  return stop(expr, "variable not defined: $" + std::string(expr.name));
}

Interpreter::Step Interpreter::slice(const Expr& expr, Value current) {
  const bool cuts_text = current.is_string() && dialect_ == Dialect::kAssertion;
  if (!current.is_array() && !cuts_text) return Value();
  const std::span<const Value> bounds = expr.literal.items();
  if (bounds[2].as_int(1) == 0) return stop(expr, "Invalid slice, step cannot be 0");
  if (cuts_text) {
    const auto all = builtins::characters(current.as_string(), arena_);
    std::string out;
    for_slice(bounds, all.size(), [&](std::size_t at) { out += all[at]; });
    return make_string(out, arena_);
  }
  ArrayBuilder out(arena_);
  for_slice(bounds, current.size(), [&](std::size_t at) { out.push(current.items()[at]); });
  return out.build();
}

Interpreter::Step Interpreter::flatten(const Expr& expr, Value current) {
  const Step list = forgiving(expr.children[0], current);
  if (!list) return list;
  if (!list->is_array()) return Value();
  std::size_t count = 0;
  for (const Value item : list->items()) count += item.is_array() ? item.size() : 1;
  arena_.charge(list->size() + count);
  ArrayBuilder out(arena_, count);
  for (const Value& item : list->items())
    out.append(item.is_array() ? item.items() : std::span(&item, 1));
  return out.build();
}

Interpreter::Step Interpreter::project(const Expr& expr, Value current) {
  const Expr& source = expr.children[0];
  const Expr& body = expr.children[1];
  const Step items =
      expr.op == Op::kProject ? lenient(source, current) : forgiving(source, current);
  if (!items) return items;
  if (items->is_string() && expr.op == Op::kProject && ends_in_slice(source))
    return eval(body, *items);
  const bool of_object = expr.op == Op::kValues;
  if (of_object ? !items->is_object() : !items->is_array()) return Value();

  ArrayBuilder out(arena_, expr.op == Op::kFilter ? 0 : items->size());
  for (std::size_t i = 0; i < items->size(); ++i) {
    const Value item = of_object ? items->members()[i].value : items->items()[i];
    if (expr.op == Op::kFilter) {
      const Step keep = lenient(expr.children[2], item);
      if (!keep) return keep;
      if (!is_truthy(*keep)) continue;
    }
    const Step value = lenient(body, item);
    if (!value) return value;
    if (!value->is_null()) out.push(*value);
  }
  return out.build();
}

Interpreter::Step Interpreter::select(const Expr& expr, Value current) {
  if (current.is_null() && dialect_ == Dialect::kPolicy) return current;
  const bool is_list = expr.op == Op::kList;
  ArrayBuilder list(arena_, is_list ? expr.children.size() : 0);
  ObjectBuilder object(arena_, is_list ? 0 : expr.children.size());
  for (const Expr& child : expr.children) {
    const Step value = lenient(child, current);
    if (!value) return value;
    if (is_list) {
      list.push(*value);
    } else {
      object.add(lends_ ? child.name : arena_.copy(child.name), *value);
    }
  }
  return is_list ? list.build() : object.build_unique();
}

Interpreter::Step Interpreter::binary(const Expr& expr, Value current) {
  const Step left = lenient(expr.children[0], current);
  if (!left) return left;
  const Step right = lenient(expr.children[1], current);
  if (!right) return right;
  if (expr.op == Op::kEqual || expr.op == Op::kNotEqual)
    return Value::boolean(equal(*left, *right, arena_) == (expr.op == Op::kEqual));
  if (!left->is_number() || !right->is_number()) return Value();
  switch (expr.op) {
    case Op::kLess:
      return Value::boolean(std::is_lt(order(*left, *right)));
    case Op::kLessOrEqual:
      return Value::boolean(std::is_lteq(order(*left, *right)));
    case Op::kGreater:
      return Value::boolean(std::is_gt(order(*left, *right)));
    case Op::kGreaterOrEqual:
      return Value::boolean(std::is_gteq(order(*left, *right)));
    default: {
      const Answer result = calculate(expr.op, *left, *right);
      return result ? *result : stop(expr, result.error().message);
    }
  }
}

Interpreter::Step Interpreter::call(const Expr& expr, Value current) {
  const std::size_t count = expr.children.size();
  if (expr.function == nullptr) {
    arena_.charge(kStepsToSuggestAName);
    return stop(expr, find_function(expr.name, count, dialect_).error().message);
  }
  const auto refuse = [&](std::string_view why) {
    return stop(expr, fmt::format("JMESPath function '{}': {}", expr.name, why));
  };

  ArrayBuilder args(arena_, count);
  for (std::size_t i = 0; i < count; ++i) {
    const Function::Parameter& parameter = expr.function->parameter(i);
    const Expr& argument = expr.children[i];
    if (parameter.takes_expression() && argument.op == Op::kReference) {
      args.push({});
      continue;
    }
    const Step value = lenient(argument, current);
    if (!value) return value;
    arena_.charge(value->size() / (value->is_string() ? 64 : 8));
    if (!parameter.accepts(*value)) {
      return refuse(fmt::format("Invalid type for argument #{}: expected {}, found {}", i + 1,
                                parameter.spelling, type_name(*value)));
    }
    args.push(*value);
  }
  const Answer result = expr.function->run({args.view(), arena_, ambient_, expr, *this});
  if (result) return *result;
  // A failure inside an &expression already has its place.
  return failure_ ? std::nullopt : refuse(result.error().message);
}

Interpreter::Step Interpreter::let(const Expr& expr, Value current) {
  const Binding* const outer = bindings_;
  const Binding* inner = outer;
  for (const Expr& child : std::span(expr.children).first(expr.children.size() - 1)) {
    const Step value = eval(child, current);
    if (!value) return value;
    inner = std::construct_at(arena_.allocate<Binding>(1), Binding{child.name, *value, inner});
  }
  bindings_ = inner;
  const Step value = eval(expr.children.back(), current);
  bindings_ = outer;
  return value;
}

Result<Value> Call::apply(std::size_t index, Value item) const {
  if (const auto value = interpreter.lenient(expr.children[index].children[0], item)) return *value;
  return tl::make_unexpected(*interpreter.failure_);
}

}  // namespace usher::jmespath
