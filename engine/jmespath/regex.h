#pragma once
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/value/arena.h"
#include "engine/value/diagnostic.h"

namespace re2 {
class RE2;
}

namespace usher::jmespath {

// A regular expression with the syntax and the replacement rules of Go's. Any thread may use it.
class Regex {
 public:
  [[nodiscard]] static Result<std::shared_ptr<const Regex>> compile(std::string_view pattern);
  // The same, paid for: for a pattern that is known only during an evaluation.
  [[nodiscard]] static Result<std::shared_ptr<const Regex>> compile(std::string_view pattern,
                                                                    Arena& arena);
  explicit Regex(std::unique_ptr<const re2::RE2> program);
  ~Regex();

  bool found_in(std::string_view text, Arena& arena) const;
  // One group of each of the first `limit` matches; group 0 is the whole match.
  std::vector<std::string_view> find_all(std::string_view text, int group, std::size_t limit,
                                         Arena& arena) const;
  int groups() const;
  // Replaces the first `limit` matches. With `expand`, $1, ${1}, $name and ${name} in
  // `replacement` stand for groups, and $$ for $.
  std::string replace(std::string_view text, std::string_view replacement, bool expand,
                      std::size_t limit, Arena& arena) const;
  // The number of instructions in the compiled form.
  std::size_t size() const;

 private:
  void charge_scan(std::string_view text, Arena& arena) const;

  std::unique_ptr<const re2::RE2> program_;
};

}  // namespace usher::jmespath
