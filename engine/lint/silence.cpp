#include "engine/lint/silence.h"

#include <algorithm>

#include "engine/value/text.h"

namespace usher::lint {
namespace {

constexpr std::string_view kComment = "usher-lint: ignore";

bool is_blank(std::string_view line) { return trim(line).empty() || trim(line).starts_with('#'); }
std::size_t indent_of(std::string_view line) { return line.find_first_not_of(' '); }

// The last line of what is nested under line `first`.
int end_of_block(const Source& source, int first) {
  const std::string_view head = source.line(first);
  const bool is_item = trim(head).starts_with("- ");
  int last = first;
  for (; last < source.line_count(); ++last) {
    const std::string_view next = source.line(last + 1);
    // The items of a list may stand at the depth of its key.
    const bool is_own_item =
        !is_item && indent_of(next) == indent_of(head) && trim(next).starts_with("- ");
    if (!is_blank(next) && indent_of(next) <= indent_of(head) && !is_own_item) break;
  }
  return last;
}

bool is_separator(std::string_view line) { return line.starts_with("---"); }

class Silencer {
 public:
  explicit Silencer(Report& report) : report_(report), source_(report.source()) {}

  void read_comments(const Node& document) {
    int number = document.where().line;
    if (number == 0) return;
    while (number > 1 && !is_separator(source_.line(number - 1))) --number;
    for (; number <= source_.line_count() && !is_separator(source_.line(number)); ++number) {
      const std::string_view line = source_.line(number);
      const std::size_t at = line.find(kComment);
      if (at == std::string_view::npos || !trim(line.substr(0, at)).ends_with('#')) continue;
      int first = number;
      while (first < source_.line_count() && is_blank(source_.line(first))) ++first;
      const int last = end_of_block(source_, first);
      // A reason may follow the codes, after "--".
      const std::string_view rest = line.substr(at + kComment.size());
      for (const std::string_view entry : split(rest.substr(0, rest.find(" --")), ',')) {
        const std::string_view name = trim(entry);
        const std::size_t offset = name.empty() ? at : name.begin() - line.begin();
        const Location where{document.where().file, number,
                             static_cast<int>(width_of(line.substr(0, offset))) + 1};
        silence(name, {where, name.size()},
                [&](const Location& place) { return place.line >= first && place.line <= last; });
      }
    }
  }

  void read_annotation(const Node& document) {
    const Node annotation = document["metadata"]["annotations"]["usher/lint-ignore"];
    if (!annotation) return;
    const std::string text = annotation.text();
    const std::vector<Node> rules = document["spec"]["rules"].items();
    for (const std::string_view entry : split(text, ',')) {
      const std::size_t colon = entry.find(':');
      const std::string_view rule =
          colon == std::string_view::npos ? "" : trim(entry.substr(colon + 1));
      silence(trim(entry.substr(0, colon)), report_.value(annotation),
              [&](const Location& place) { return rule.empty() || rule_at(place, rules) == rule; });
    }
  }

 private:
  static std::string rule_at(const Location& place, const std::vector<Node>& rules) {
    std::string name;
    for (const Node& rule : rules) {
      const Location start = rule.where();
      const bool within = start.line == 0 ? place.file.starts_with(start.file)
                                          : std::pair(place.line, place.column) >=
                                                std::pair(start.line, start.column);
      if (within) name = rule["name"].text();
    }
    return name;
  }

  template <class Covers>
  void silence(std::string_view name, const Span& where, Covers covers) {
    const Result<Code> code = code_named(name);
    if (!code) {
      const Finding split = refusal(code.error());
      return report_.add(Code::kUnknownCode, where, split.message,
                         split.message == code.error().message
                             ? "`usher lint --list-codes` lists the codes"
                             : split.fix);
    }
    std::erase_if(report_.findings(), [&](const Finding& finding) {
      return finding.code == *code && !finding.is_refusal() && covers(finding.where);
    });
  }

  Report& report_;
  const Source& source_;
};

}  // namespace

void apply_silences(const Node& document, Report& report) {
  Silencer silencer(report);
  silencer.read_comments(document);
  silencer.read_annotation(document);
}

}  // namespace usher::lint
