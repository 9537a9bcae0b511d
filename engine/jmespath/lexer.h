#pragma once
#include <string_view>
#include <vector>

#include "engine/jmespath/query.h"

namespace usher::jmespath {

struct Token {
  enum class Kind { kEnd, kSymbol, kName, kQuotedName, kNumber, kLiteral, kVariable };
  Kind kind = Kind::kEnd;
  std::size_t offset = 0;
  std::string_view text;  // as written; points into the source
  Value value;            // of a name, a number or a literal

  bool is(std::string_view symbol) const { return kind == Kind::kSymbol && text == symbol; }
};

// The last token is a kEnd. Values are put in `arena`.
[[nodiscard]] Result<std::vector<Token>> tokenize(const Snippet& source, Dialect dialect,
                                                  Arena& arena);

[[nodiscard]] tl::unexpected<Diagnostic> syntax_error(const Snippet& source, std::size_t offset,
                                                      const std::string& problem);

}  // namespace usher::jmespath
