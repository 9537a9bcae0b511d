#include <algorithm>
#include <array>
#include <limits>

#include <fmt/core.h>

#include "engine/cel/lexer.h"
#include "engine/cel/syntax.h"

namespace usher::cel {
namespace {

constexpr int kMostNesting = 250;
constexpr std::array<std::string_view, 18> kReserved{
    "as", "break", "const", "continue", "else",      "for",    "function", "if",   "import",
    "in", "let",   "loop",  "package",  "namespace", "return", "var",      "void", "while"};

struct Infix {
  std::string_view symbol;
  int power;
  Op op = Op::kCall;  // of the function whose name is the symbol
};
constexpr Infix kInfixes[] = {
    {"||", 1, Op::kOr}, {"&&", 2, Op::kAnd}, {"==", 3}, {"!=", 3}, {"<", 3}, {"<=", 3}, {">", 3},
    {">=", 3},          {"in", 3},           {"+", 4},  {"-", 4},  {"*", 5}, {"/", 5},  {"%", 5}};

class Parser {
 public:
  Parser(Expression::Tree& tree, std::vector<Token> tokens)
      : tree_(tree), tokens_(std::move(tokens)) {}

  Result<Expr> whole() {
    USHER_TRY(Expr root, expression());
    if (peek().type != Token::Type::kEnd) return unexpected("an operator");
    return root;
  }

 private:
  const Token& peek(std::size_t ahead = 0) const {
    return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
  }
  bool at(std::string_view symbol, std::size_t ahead = 0) const {
    const Token& token = peek(ahead);
    return token.text == symbol &&
           (token.type == Token::Type::kSymbol || token.type == Token::Type::kName);
  }
  bool take(std::string_view symbol) {
    if (!at(symbol)) return false;
    ++next_;
    return true;
  }
  tl::unexpected<Diagnostic> error(std::size_t offset, const std::string& message) const {
    return fail(tree_.source.at(offset), "syntax error: " + message);
  }
  tl::unexpected<Diagnostic> unexpected(std::string_view wanted) const {
    const Token& token = peek();
    return error(token.offset, token.type == Token::Type::kEnd
                                   ? fmt::format("expected {}, and the expression ends", wanted)
                                   : fmt::format("expected {}, found {}", wanted, token.text));
  }
  Result<void> expect(std::string_view symbol) {
    if (!take(symbol)) return unexpected(symbol);
    return {};
  }

  Result<void> adopt(Expr& parent, Result<Expr> child) const {
    if (!child) return tl::make_unexpected(std::move(child).error());
    parent.height = std::max(parent.height, child->height + 1);
    parent.args.push_back(*std::move(child));
    if (parent.height > kMostNesting) return error(parent.offset, "this nests too deeply");
    return {};
  }

  // Makes `operand` the first argument of a new node, which takes its place.
  Result<void> enclose(Expr& operand, Expr node) const {
    USHER_CHECK(adopt(node, std::move(operand)));
    operand = std::move(node);
    return {};
  }

  Result<Expr> expression() {
    if (++depth_ > kMostNesting) return error(peek().offset, "this nests too deeply");
    USHER_TRY(Expr expr, binary(0));
    if (const std::size_t offset = peek().offset; take("?")) {
      USHER_CHECK(enclose(expr, {.op = Op::kChoice, .offset = offset}));
      USHER_CHECK(adopt(expr, binary(0)));
      USHER_CHECK(expect(":"));
      USHER_CHECK(adopt(expr, expression()));
    }
    --depth_;
    return expr;
  }

  const Infix* next_infix() const {
    for (const Infix& infix : kInfixes) {
      if (at(infix.symbol)) return &infix;
    }
    return nullptr;
  }

  // Takes the operators that bind tighter than `power`. A run of || or of && is one node.
  Result<Expr> binary(int power) {
    USHER_TRY(Expr expr, unary());
    const Infix* last = nullptr;
    for (const Infix* infix = next_infix(); infix != nullptr && infix->power > power;
         infix = next_infix()) {
      const std::size_t offset = tokens_[next_++].offset;
      if (infix != last || infix->op == Op::kCall)
        USHER_CHECK(enclose(expr, {.op = infix->op, .name = infix->symbol, .offset = offset}));
      if (++open_operators_ > kMostNesting) return error(offset, "this nests too deeply");
      USHER_CHECK(adopt(expr, binary(infix->power)));
      --open_operators_;
      last = infix;
    }
    return expr;
  }

  bool at_negative_number() const {
    const Val value = peek(1).value;
    return at("-") && (value.is(Kind::kInt) || value.is(Kind::kDouble));
  }

  Result<Expr> unary() {
    const Token& first = peek();
    std::size_t count = 0;
    while ((at("!") || at("-")) && at(first.text) && !at_negative_number()) {
      ++next_;
      ++count;
    }
    USHER_TRY(Expr expr, member());
    if (count % 2 == 1)
      USHER_CHECK(enclose(expr, {.op = Op::kCall, .name = first.text, .offset = first.offset}));
    return expr;
  }

  Result<Expr> member() {
    USHER_TRY(Expr expr, primary());
    while (at(".") || at("[")) {
      const Token& opening = tokens_[next_++];
      Expr node{.op = Op::kIndex, .optional = take("?"), .offset = opening.offset};
      if (opening.text == "[") {
        USHER_CHECK(enclose(expr, std::move(node)));
        USHER_CHECK(adopt(expr, expression()));
        USHER_CHECK(expect("]"));
        continue;
      }
      node.offset = peek().offset;
      USHER_TRY(node.name, field_name());
      const bool calls = !node.optional && take("(");
      node.op = calls ? Op::kMethod : Op::kSelect;
      USHER_CHECK(enclose(expr, std::move(node)));
      if (calls) USHER_CHECK(arguments(expr));
    }
    return expr;
  }

  Result<std::string_view> field_name() {
    if (peek().type != Token::Type::kName && peek().type != Token::Type::kQuotedName)
      return unexpected("a field's name");
    return tokens_[next_++].text;
  }

  Result<void> arguments(Expr& call) {
    if (take(")")) return {};
    do {
      USHER_CHECK(adopt(call, expression()));
    } while (take(","));
    return expect(")");
  }

  // The items of a list, or the entries of a map or a struct, after the opening bracket.
  Result<Expr> aggregate(Expr node) {
    const std::string_view closing = node.op == Op::kList ? "]" : "}";
    while (!at(closing)) {
      const bool if_present = take("?");
      if (node.op == Op::kStruct) {
        const std::size_t offset = peek().offset;
        USHER_TRY(const std::string_view field, field_name());
        node.args.push_back({.constant = Val::text(field), .offset = offset});
      } else if (node.op == Op::kMap) {
        USHER_CHECK(adopt(node, expression()));
      }
      if (node.op != Op::kList) USHER_CHECK(expect(":"));
      USHER_CHECK(adopt(node, expression()));
      node.args.back().if_present = if_present;
      if (!take(",")) break;
    }
    USHER_CHECK(expect(closing));
    return node;
  }

  Result<Expr> literal() {
    const bool negative = take("-");
    const Token& token = tokens_[next_++];
    Val value = token.value;
    if (value.is(Kind::kInt)) {
      constexpr std::uint64_t kMost = std::numeric_limits<std::int64_t>::max();
      if (value.as_uint() > kMost + (negative ? 1 : 0))
        return error(token.offset, "this number is too large");
      if (negative) value = Val::integer(static_cast<std::int64_t>(0 - value.as_uint()));
    } else if (negative) {
      value = Val::real(-value.as_double());
    }
    return Expr{.constant = value, .offset = token.offset};
  }

  Result<Expr> primary() {
    const std::size_t offset = peek().offset;
    if (peek().type == Token::Type::kLiteral || at_negative_number()) return literal();
    if (take("true")) return Expr{.constant = Val::boolean(true), .offset = offset};
    if (take("false")) return Expr{.constant = Val::boolean(false), .offset = offset};
    if (take("null")) return Expr{.offset = offset};
    if (take("[")) return aggregate({.op = Op::kList, .offset = offset});
    if (take("{")) return aggregate({.op = Op::kMap, .offset = offset});
    if (take("(")) {
      USHER_TRY(Expr inner, expression());
      USHER_CHECK(expect(")"));
      return inner;
    }
    take(".");
    if (peek().type != Token::Type::kName) return unexpected("a value");
    return named();
  }

  // A variable, a call, or a struct such as Object.spec{...}.
  Result<Expr> named() {
    Expr node{.op = Op::kName, .name = peek().text, .offset = peek().offset};
    if (std::ranges::count(kReserved, node.name) > 0)
      return error(node.offset, fmt::format("{} is a reserved word", node.name));
    std::size_t length = 1;
    while (at(".", length) && peek(length + 1).type == Token::Type::kName) length += 2;
    if (at("{", length)) {
      next_ += length + 1;
      node.op = Op::kStruct;
      return aggregate(std::move(node));
    }
    ++next_;
    if (take("(")) {
      node.op = Op::kCall;
      USHER_CHECK(arguments(node));
    }
    return node;
  }

  Expression::Tree& tree_;
  const std::vector<Token> tokens_;
  std::size_t next_ = 0;
  int depth_ = 0;
  int open_operators_ = 0;  // whose right operands are being read
};

}  // namespace

Result<void> parse(Expression::Tree& tree) {
  USHER_TRY(std::vector<Token> tokens, tokenize(tree.source, tree.arena));
  USHER_TRY(tree.root, Parser(tree, std::move(tokens)).whole());
  return {};
}

}  // namespace usher::cel
