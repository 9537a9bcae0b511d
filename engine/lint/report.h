#pragma once
#include <string>
#include <vector>

#include "engine/lint/finding.h"
#include "engine/lint/source.h"

namespace usher::lint {

// A stretch of the file that a finding points at.
struct Span {
  Location where;
  std::size_t width = 0;
};

// Gathers the findings of one document. The source must outlive it.
class Report {
 public:
  explicit Report(const Source& source) : source_(source) {}

  const Source& source() const { return source_; }
  Span value(const Node& node) const;
  Span key(const Node& member) const { return part(member.key_snippet(), 0, member.key().size()); }
  Span part(const Snippet& text, std::size_t offset, std::size_t size) const;

  // With the code's own severity.
  void add(Code code, Span span, std::string message, std::string fix);
  // As a warning, where the check cannot be sure.
  void doubt(Code code, Span span, std::string message, std::string fix);

  std::vector<Finding>& findings() { return findings_; }

 private:
  const Source& source_;
  std::vector<Finding> findings_;
};

// "A", "A and B", "A, B and C".
std::string in_words(const std::vector<std::string>& names, std::string_view last_joint = "and");

}  // namespace usher::lint
