#pragma once
#include <string_view>
#include <vector>

#include "engine/cel/val.h"

namespace usher::cel {

struct Token {
  enum class Type {
    kName,
    kQuotedName,  // `content-type`, without its quotes
    kLiteral,     // a whole number without a suffix is a Kind::kInt whose bits are unsigned
    kSymbol,
    kEnd,
  };

  Type type = Type::kEnd;
  std::string_view text;
  std::size_t offset = 0;
  Val value;
};

// Ends with a kEnd. The tokens point into `source` and `arena`.
[[nodiscard]] Result<std::vector<Token>> tokenize(const Snippet& source, Arena& arena);

}  // namespace usher::cel
