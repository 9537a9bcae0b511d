// A precedence-climbing parser, with the binding powers that the JMESPath specification implies.
#include <algorithm>
#include <array>

#include "engine/jmespath/lexer.h"
#include "engine/jmespath/syntax.h"
#include "engine/value/build.h"

namespace usher::jmespath {
namespace {

using Kind = Token::Kind;

constexpr int kMostHeight = 256;

constexpr int kAdditive = 6;
constexpr int kFlatten = 9;  // this, and whatever binds less, ends a projection
constexpr int kStar = 20;
constexpr int kFilter = 21;
constexpr int kDot = 40;
constexpr int kNot = 45;

struct Infix {
  std::string_view symbol;
  int power;
  Op op;
};
constexpr Infix kInfixes[] = {
    {".", kDot, Op::kPath},
    {"[", 55, Op::kIndex},
    {"[?", kFilter, Op::kFilter},
    {"[]", kFlatten, Op::kFlatten},
    {"|", 1, Op::kPipe},
    {"||", 2, Op::kOr},
    {"&&", 3, Op::kAnd},
    {"==", 5, Op::kEqual},
    {"!=", 5, Op::kNotEqual},
    {"<", 5, Op::kLess},
    {"<=", 5, Op::kLessOrEqual},
    {">", 5, Op::kGreater},
    {">=", 5, Op::kGreaterOrEqual},
    {"+", kAdditive, Op::kAdd},
    {"-", kAdditive, Op::kSubtract},
    {"*", 7, Op::kMultiply},
    {"/", 7, Op::kDivide},
    {"//", 7, Op::kFloorDivide},
    {"%", 7, Op::kModulo},
};

void adopt(Expr& parent, Expr child) {
  parent.height = std::max(parent.height, child.height + 1);
  parent.children.push_back(std::move(child));
}

template <class... Children>
Expr make(Op op, std::size_t offset, Children... children) {
  Expr expr{.op = op, .offset = offset};
  (adopt(expr, std::move(children)), ...);
  return expr;
}

// `left`, then `right`, as one flat path.
Expr then(Expr left, Expr right) {
  if (left.op != Op::kPath) {
    const std::size_t offset = left.offset;
    left = make(Op::kPath, offset, std::move(left));
  }
  if (right.op == Op::kPath) {
    for (Expr& step : right.children) adopt(left, std::move(step));
  } else {
    adopt(left, std::move(right));
  }
  return left;
}

class Parser {
 public:
  Parser(const Snippet& source, std::vector<Token> tokens, Dialect dialect, Arena& arena)
      : source_(source), tokens_(std::move(tokens)), dialect_(dialect), arena_(arena) {}

  Result<Expr> whole() {
    USHER_TRY(Expr expr, expression(0));
    if (peek().kind != Kind::kEnd) return expected("an operator or the end");
    return expr;
  }

 private:
  const Token& peek(std::size_t ahead = 0) const {
    return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
  }
  bool accept(std::string_view symbol) {
    if (!peek().is(symbol)) return false;
    ++next_;
    return true;
  }
  Result<void> require(std::string_view symbol) {
    if (accept(symbol)) return {};
    return expected("'" + std::string(symbol) + "'");
  }
  tl::unexpected<Diagnostic> expected(const std::string& what) const {
    const Token& token = peek();
    const std::string found =
        token.kind == Kind::kEnd ? "the end" : "'" + std::string(token.text.substr(0, 40)) + "'";
    return syntax_error(source_, token.offset, "expected " + what + ", found " + found);
  }
  tl::unexpected<Diagnostic> too_deep() const {
    return syntax_error(source_, peek().offset, "the expression nests too deeply");
  }
  Expr current() const { return make(Op::kCurrent, peek().offset); }

  const Infix* next_infix() const {
    for (const Infix& infix : kInfixes) {
      if (peek().is(infix.symbol))
        return infix.op < Op::kRoot || dialect_ == Dialect::kAssertion ? &infix : nullptr;
    }
    return nullptr;
  }

  Result<Expr> expression(int power) {
    if (++depth_ > kMostHeight) return too_deep();
    USHER_TRY(Expr left, operand());
    for (const Infix* infix = nullptr; (infix = next_infix()) != nullptr && infix->power > power;) {
      USHER_TRY(left, extend(std::move(left), *infix));
      if (left.height > kMostHeight) return too_deep();
    }
    --depth_;
    return left;
  }

  Result<Expr> operand() {
    const Token& token = peek();
    const auto leaf = [&](Op op) {
      ++next_;
      return Expr{.op = op, .offset = token.offset, .name = token.value.as_string()};
    };
    if (token.kind == Kind::kLiteral) {
      ++next_;
      return Expr{.op = Op::kLiteral, .offset = token.offset, .literal = token.value};
    }
    if (token.kind == Kind::kName) {
      if (peek(1).is("(")) return call(leaf(Op::kCall));
      if (token.text == "let" && peek(1).kind == Kind::kVariable) return let();
      return leaf(Op::kField);
    }
    if (token.kind == Kind::kQuotedName) return leaf(Op::kField);
    if (token.kind == Kind::kVariable) return leaf(Op::kVariable);
    if (token.is("@")) return leaf(Op::kCurrent);
    if (token.is("$")) return leaf(Op::kRoot);
    if (accept("*")) return projection(Op::kValues, current(), kStar);
    if (accept("[]")) return flatten(current());
    if (accept("[?")) return filter(current());
    if (accept("{")) return object();
    if (accept("[")) {
      const bool indexes =
          peek().kind == Kind::kNumber || peek().is(":") || (peek().is("*") && peek(1).is("]"));
      return indexes ? bracket(current()) : list();
    }
    if (accept("(")) {
      USHER_TRY(Expr inner, expression(0));
      USHER_CHECK(require(")"));
      return inner;
    }
    if (accept("!") || accept("&")) {
      USHER_TRY(Expr inner, expression(token.is("!") ? kNot : 0));
      return make(token.is("!") ? Op::kNot : Op::kReference, token.offset, std::move(inner));
    }
    if (dialect_ == Dialect::kAssertion && (accept("-") || accept("+"))) {
      USHER_TRY(Expr inner, expression(kAdditive));
      return make(token.is("-") ? Op::kSubtract : Op::kAdd, token.offset,
                  Expr{.op = Op::kLiteral, .literal = Value::integer(0)}, std::move(inner));
    }
    if (token.kind == Kind::kNumber) return expected("an expression (a number needs backticks)");
    return expected("an expression");
  }

  Result<Expr> extend(Expr left, const Infix& infix) {
    const std::size_t offset = tokens_[next_++].offset;
    switch (infix.op) {
      case Op::kPath: {
        if (accept("*")) return projection(Op::kValues, std::move(left), kDot);
        USHER_TRY(Expr right, after_dot(kDot));
        return then(std::move(left), std::move(right));
      }
      case Op::kIndex:
        return bracket(std::move(left));
      case Op::kFilter:
        return filter(std::move(left));
      case Op::kFlatten:
        return flatten(std::move(left));
      default: {
        USHER_TRY(Expr right, expression(infix.power));
        return make(infix.op, offset, std::move(left), std::move(right));
      }
    }
  }

  Result<Expr> after_dot(int power) {
    if (accept("[")) return list();
    if (accept("{")) return object();
    if (peek().kind == Kind::kName || peek().kind == Kind::kQuotedName || peek().is("*"))
      return expression(power);
    return expected("a name after '.'");
  }

  Result<Expr> projection(Op op, Expr source, int power) {
    const std::size_t offset = source.offset;
    Expr body = current();
    if (accept(".")) {
      USHER_TRY(body, after_dot(power));
    } else if (peek().is("[") || peek().is("[?")) {
      USHER_TRY(body, expression(power));
    }
    return make(op, offset, std::move(source), std::move(body));
  }

  Result<Expr> flatten(Expr source) {
    const std::size_t offset = source.offset;
    return projection(Op::kProject, make(Op::kFlatten, offset, std::move(source)), kFlatten);
  }

  Result<Expr> filter(Expr source) {
    USHER_TRY(Expr condition, expression(0));
    USHER_CHECK(require("]"));
    USHER_TRY(Expr expr, projection(Op::kFilter, std::move(source), kFilter));
    adopt(expr, std::move(condition));
    return expr;
  }

  // After "[": an index, a slice or a star.
  Result<Expr> bracket(Expr left) {
    if (accept("*")) {
      USHER_CHECK(require("]"));
      return projection(Op::kProject, std::move(left), kStar);
    }
    Expr step = make(Op::kIndex, peek().offset);
    std::array<Value, 3> parts;
    std::size_t count = 0;
    do {
      if (peek().kind == Kind::kNumber) parts[count] = tokens_[next_++].value;
    } while (++count < parts.size() && accept(":"));
    if (count == 1 && parts[0].is_null()) return expected("a number, ':' or '*'");
    USHER_CHECK(require("]"));

    step.op = count == 1 ? Op::kIndex : Op::kSlice;
    step.literal = count == 1 ? parts[0] : make_array({parts[0], parts[1], parts[2]}, arena_);
    Expr path = left.op == Op::kCurrent ? std::move(step) : then(std::move(left), std::move(step));
    if (count == 1) return path;
    return projection(Op::kProject, std::move(path), kStar);
  }

  Result<Expr> list() {
    Expr expr = make(Op::kList, peek().offset);
    do {
      USHER_TRY(Expr item, expression(0));
      adopt(expr, std::move(item));
    } while (accept(","));
    if (!accept("]")) return expected("',' or ']'");
    return expr;
  }

  // A name, `separator` and a value.
  Result<void> member(Expr& parent, std::string_view separator) {
    const Token& key = tokens_[next_++];
    USHER_CHECK(require(separator));
    USHER_TRY(Expr value, expression(0));
    Expr expr = make(Op::kMember, key.offset, std::move(value));
    expr.name = key.value.as_string();
    adopt(parent, std::move(expr));
    return {};
  }

  // Here and in a call, Kyverno lets the commas be left out.
  Result<Expr> object() {
    Expr expr = make(Op::kObject, peek().offset);
    do {
      if (peek().kind != Kind::kName && peek().kind != Kind::kQuotedName)
        return expected(expr.children.empty() ? "a key" : "a key or '}'");
      USHER_CHECK(member(expr, ":"));
    } while (accept(",") || !accept("}"));
    return expr;
  }

  Result<Expr> call(Expr expr) {
    ++next_;
    while (!accept(")")) {
      if (peek().kind == Kind::kEnd) return expected("')'");
      USHER_TRY(Expr argument, expression(0));
      adopt(expr, std::move(argument));
      accept(",");
    }
    return expr;
  }

  Result<Expr> let() {
    Expr expr = make(Op::kLet, tokens_[next_++].offset);
    do {
      if (peek().kind != Kind::kVariable) return expected("a variable");
      USHER_CHECK(member(expr, "="));
    } while (accept(","));
    if (peek().text != "in") return expected("'in'");
    ++next_;
    USHER_TRY(Expr body, expression(0));
    adopt(expr, std::move(body));
    return expr;
  }

  const Snippet& source_;
  std::vector<Token> tokens_;
  Dialect dialect_;
  Arena& arena_;
  std::size_t next_ = 0;
  int depth_ = 0;
};

}  // namespace

Result<Expr> parse(const Snippet& source, Dialect dialect, Arena& arena) {
  USHER_TRY(std::vector<Token> tokens, tokenize(source, dialect, arena));
  return Parser(source, std::move(tokens), dialect, arena).whole();
}

}  // namespace usher::jmespath
