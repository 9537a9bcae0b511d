// Kyverno's CEL finds a match, but has no groups and replaces none. That is enough where a match
// can only be at the start, or only at the end, or is one character.
#include <algorithm>
#include <span>

#include "engine/builtins/regex_syntax.h"
#include "engine/convert/site.h"
#include "engine/kube/scan.h"
#include "engine/value/text.h"

namespace usher::convert {
namespace {

[[noreturn]] void refuse_pattern() {
  refuse(
      "Kyverno 1.17's CEL replaces no match, so the pattern must be fixed text or one [class], or "
      "start with ^ or end with $, and have no flag and no | outside a group");
}

// A character, a class or a group, with its repeat.
struct Piece {
  std::string_view text;
  int groups = 0;  // that capture
};

std::vector<Piece> pieces_of(std::string_view pattern) {
  std::vector<Piece> pieces;
  while (!pattern.empty()) {
    const std::string_view start = pattern;
    int depth = 0, groups = 0;
    do {
      const bool has_mark = pattern.starts_with("(?");
      if ((has_mark && !pattern.starts_with("(?:")) || pattern.starts_with("\\Q") ||
          (depth == 0 && pattern[0] == '|'))
        refuse_pattern();
      if (pattern[0] == '(' && !has_mark) ++groups;
      depth += pattern[0] == '(' ? 1 : pattern[0] == ')' ? -1 : 0;
      pattern.remove_prefix(std::min(builtins::atom_length(pattern), pattern.size()));
    } while (depth > 0 && !pattern.empty());
    if (!pattern.empty() && builtins::take_repeat(pattern)) kube::take(pattern, '?');
    pieces.push_back({start.substr(0, start.size() - pattern.size()), groups});
  }
  return pieces;
}

std::optional<std::string> as_fixed_text(std::span<const Piece> pieces) {
  std::string fixed;
  for (const Piece& piece : pieces) {
    const std::string_view text = piece.text;
    const bool is_escaped = text.size() == 2 && text[0] == '\\' && !kube::is_alnum(text[1]);
    if (!is_escaped && (text.size() > 1 || contains(".^$", text))) return std::nullopt;
    fixed += text.back();
  }
  return fixed;
}

// `groups` has the text of those that can be told, by their numbers.
Code expanded(const Term& replacement, const std::map<std::string, Code>& groups) {
  if (!replacement.constant) refuse("a variable in the replacement may name a group with $");
  const Code whole = as_text(replacement);
  std::vector<Code> parts{quote("")};
  for (std::string_view rest = whole->text; !rest.empty();) {
    parts.push_back(quote(kube::take_while(rest, [](char c) { return c != '$'; })));
    if (!kube::take(rest, '$')) break;
    const bool is_braced = kube::take(rest, '{');
    const auto group = groups.find(
        std::string(kube::take_while(rest, [](char c) { return kube::is_alnum(c) || c == '_'; })));
    if (group == groups.end() || (is_braced && !kube::take(rest, '}')))
      refuse("a replacement may name only the groups of ^(START)(.*), since CEL finds no others");
    parts.push_back(group->second);
  }
  return concat(parts);
}

}  // namespace

Code replace_matches(std::string_view pattern, const Term& text, const Term& replacement,
                     bool expands) {
  const std::vector<Piece> all = pieces_of(pattern);
  if (all.empty()) refuse_pattern();
  const Code whole = as_text(text), fits = whole.call("matches", {quote(pattern)});
  std::map<std::string, Code> groups;
  const auto put = [&] { return expands ? expanded(replacement, groups) : as_text(replacement); };
  if (const auto fixed = as_fixed_text(all)) return whole.call("replace", {quote(*fixed), put()});
  if (pattern[0] == '[' && builtins::atom_length(pattern) == pattern.size()) {
    const Each each(whole.call("split", {quote("")}), "letter");
    return each.map(choose(each.item.call("matches", {quote(pattern)}), put(), each.item))
        .call("join");
  }
  std::span<const Piece> head = all;
  const bool has_end = head.back().text == "$";
  if (has_end) head = head.first(head.size() - 1);
  // A dot stops at a line break, which a name, a label or an image does not hold.
  const bool takes_rest = text.text != Term::Text::kFree && !head.empty() &&
                          (head.back().text == ".*" || head.back().text == "(.*)");
  if (all.front().text != "^") {
    if (!has_end && !takes_rest) refuse_pattern();
    const Code kept =
        operate(whole.call("size"), "-", whole.call("find", {quote(pattern)}).call("size"));
    return choose(fits, concat({whole.call("substring", {number(0), kept}), put()}), whole);
  }
  head = takes_rest ? head.first(head.size() - 1) : std::span(all);
  std::string start;
  int count = 0;
  for (const Piece& piece : head) {
    start += piece.text;
    count += piece.groups;
  }
  const Code found = whole.call("find", {quote(start)});
  const Code rest = whole.call("substring", {found.call("size")});
  if (takes_rest && all[head.size()].groups > 0) groups[std::to_string(count + 1)] = rest;
  const std::string_view only = head.size() == 2 ? head[1].text : "";
  if (only.starts_with('(') && !only.starts_with("(?") &&
      (only.ends_with(')') || only.ends_with(")?")))
    groups["1"] = found;
  return choose(fits, takes_rest ? put() : concat({put(), rest}), whole);
}

}  // namespace usher::convert
