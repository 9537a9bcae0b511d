#pragma once
#include <string_view>
#include <vector>

#include "engine/value/node.h"

namespace usher::lint {

// The text that a document was parsed from, for what parsing loses: comments, quotes and folds.
// Empty for a document from a cluster. Borrows the text.
class Source {
 public:
  Source() = default;
  explicit Source(std::string_view text);

  int line_count() const { return static_cast<int>(lines_.size()); }
  // Counted from 1, without its end. Empty for a line that does not exist.
  std::string_view line(int number) const;
  // The rest of the line from `where`.
  std::string_view from(const Location& where) const;
  // How a boolean or a number was spelled; empty when that is not known.
  std::string_view spelling(const Node& scalar) const;
  // Where the byte at `offset` of a string or a key was written, across folds and escapes.
  Location locate(const Snippet& snippet, std::size_t offset) const;

 private:
  std::vector<std::string_view> lines_;
};

// The characters in UTF-8 text.
std::size_t width_of(std::string_view text);

}  // namespace usher::lint
