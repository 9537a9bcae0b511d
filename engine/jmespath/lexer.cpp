#include "engine/jmespath/lexer.h"

#include "engine/kube/scan.h"
#include "engine/value/build.h"
#include "engine/value/json.h"
#include "engine/value/text.h"

namespace usher::jmespath {
namespace {

using Kind = Token::Kind;

// Generous, since a nested template may paste a whole document into an expression.
constexpr std::size_t kMostBytes = 4 << 20;
constexpr std::size_t kMostTokens = 100'000;

bool is_name_part(char c) { return kube::is_alnum(c) || c == '_'; }
bool starts_name(std::string_view text) {
  return !text.empty() && is_name_part(text[0]) && !kube::is_digit(text[0]);
}

// Up to and including the closing quote; 0 when there is none.
std::size_t quoted_length(std::string_view text, Dialect dialect) {
  const char quote = text[0];
  for (std::size_t i = 1; i < text.size(); ++i) {
    if (text[i] == quote) return i + 1;
    // In a policy's raw string a backslash escapes only the quote.
    const bool only_quote = quote == '\'' && dialect == Dialect::kPolicy;
    if (text[i] == '\\' && (!only_quote || text.substr(i + 1, 1) == "'")) ++i;
  }
  return 0;
}

Result<Token> read_quoted(std::string_view text, Dialect dialect, Arena& arena) {
  const char quote = text[0];
  text = text.substr(0, quoted_length(text, dialect));
  if (text.empty()) return fail(std::string("the quote ") + quote + " is never closed");
  const std::string_view inner = text.substr(1, text.size() - 2);
  if (quote == '\'') {
    std::string raw = replace_all(inner, "\\'", "'");
    if (dialect == Dialect::kAssertion) raw = replace_all(raw, "\\\\", "\\");
    return Token{Kind::kLiteral, 0, text, make_string(raw, arena)};
  }
  const bool is_name = quote == '"';
  const auto value =
      parse_json(is_name ? std::string(text) : replace_all(inner, "\\`", "`"), arena);
  if (value) return Token{is_name ? Kind::kQuotedName : Kind::kLiteral, 0, text, *value};
  return fail(is_name ? "a name in double quotes must be a JSON string"
                      : "backticks must hold JSON; write a string as 'text'");
}

std::size_t symbol_length(std::string_view text, Dialect dialect) {
  for (const std::string_view pair : {"[?", "[]", "||", "&&", "==", "!=", "<=", ">="}) {
    if (text.starts_with(pair)) return 2;
  }
  if (contains(".*,:{}[]()@|&!<>=", text.substr(0, 1))) return 1;
  if (dialect != Dialect::kAssertion) return 0;
  if (text.starts_with("//")) return 2;
  return contains("$+-/%", text.substr(0, 1)) ? 1 : 0;
}

Result<Token> read_token(std::string_view text, Dialect dialect, Arena& arena) {
  if (text[0] == '"' || text[0] == '\'' || text[0] == '`') return read_quoted(text, dialect, arena);
  std::string_view rest = text;
  const auto taken = [&] { return text.substr(0, text.size() - rest.size()); };

  const bool variable = dialect == Dialect::kAssertion && kube::take(rest, '$');
  if (starts_name(rest)) {
    const Value name = make_string(kube::take_while(rest, is_name_part), arena);
    return Token{variable ? Kind::kVariable : Kind::kName, 0, taken(), name};
  }
  rest = text;
  kube::take(rest, '-');
  if (!kube::take_while(rest, kube::is_digit).empty()) {
    const auto number = parse_int(taken());
    if (!number) return fail("the number is too large");
    return Token{Kind::kNumber, 0, taken(), Value::integer(*number)};
  }
  if (const std::size_t length = symbol_length(text, dialect))
    return Token{Kind::kSymbol, 0, text.substr(0, length)};
  const std::size_t length = std::max<std::size_t>(utf8_sequence_length(text), 1);
  return fail("unexpected character '" + std::string(text.substr(0, length)) + "'" +
              (text[0] == '-' || text[0] == '/' ? "; put such a key in double quotes" : ""));
}

}  // namespace

tl::unexpected<Diagnostic> syntax_error(const Snippet& source, std::size_t offset,
                                        const std::string& problem) {
  return fail(source.at(offset), "invalid JMESPath: " + problem);
}

Result<std::vector<Token>> tokenize(const Snippet& source, Dialect dialect, Arena& arena) {
  const std::string_view text = source.text;
  std::vector<Token> tokens;
  std::size_t at = 0;
  while ((at = text.find_first_not_of(" \t\r\n", at)) != std::string_view::npos) {
    if (text.size() > kMostBytes || tokens.size() == kMostTokens)
      return syntax_error(source, 0, "the expression is too long");
    auto token = read_token(text.substr(at), dialect, arena);
    if (!token) return syntax_error(source, at, token.error().message);
    token->offset = at;
    at += token->text.size();
    tokens.push_back(*token);
  }
  tokens.push_back({Kind::kEnd, text.size()});
  return tokens;
}

}  // namespace usher::jmespath
