#include "engine/value/yaml_pieces.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "engine/value/text.h"
#include "engine/value/yaml.h"

namespace usher {
namespace {

// It knows only as much syntax as finds the likely cuts. A wrong one falls inside quotes or
// brackets, and so leaves a piece that does not parse.
class YamlCutter {
 public:
  YamlCutter(std::string_view text, std::size_t size, const std::function<bool(Value)>& is_list,
             const std::function<void()>& breathe)
      : text_(text), size_(size), is_list_(is_list), breathe_(breathe) {}

  std::vector<YamlPiece> cut() {
    if (text_.starts_with("\xEF\xBB\xBF")) at_ = 3;
    YamlPiece open = piece_here(Form::kDocuments);
    while (!ended()) {
      const std::size_t document = at_;
      std::vector<YamlPiece> items = pass_document();
      const std::optional<Document> rest = rest_of(document, items);
      if (!rest && at_ - open.begin < size_ && !ended()) continue;
      open.end = rest ? document : at_;
      if (open.end > open.begin) pieces_.push_back(open);
      if (!rest) items.clear();
      for (YamlPiece& piece : items) {
        piece.rest = *rest;
        pieces_.push_back(std::move(piece));
      }
      open = piece_here(Form::kDocuments);
    }
    return std::move(pieces_);
  }

 private:
  using Form = YamlPiece::Form;
  static constexpr std::size_t kBreath = std::size_t{4} << 20;
  static constexpr std::size_t kLongestRest = std::size_t{1} << 20;

  static bool is_plain(char c) { return c >= ' ' && c <= '~'; }
  bool ended() const { return at_ == text_.size(); }
  char peek(std::size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\n';
  }
  bool is_blank(std::size_t ahead) const {
    const char c = peek(ahead);
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
  }
  bool sees(std::string_view word, std::size_t ahead = 0) const {
    return text_.substr(at_ + ahead).starts_with(word) && is_blank(ahead + word.size());
  }
  YamlPiece piece_here(Form form) const { return {at_, at_, point_, form}; }

  // Counts lines and columns as libyaml does.
  char take() {
    const char c = text_[at_++];
    if (at_ - breathed_at_ >= kBreath) {
      breathe_();
      breathed_at_ = at_;
    }
    if (is_plain(c)) {
      ++point_.column;
      return c;
    }
    const std::string_view before = text_.substr(0, at_);
    if (c == '\n' || (c == '\r' && peek() != '\n') || before.ends_with("\u0085") ||
        before.ends_with("\u2028") || before.ends_with("\u2029")) {
      point_ = {point_.line + 1, 1};
    } else if (!is_utf8_continuation(c)) {
      ++point_.column;
    }
    return c;
  }

  void pass_line() {
    do {
      if (at_ >= plain_until_) {
        std::string_view run = text_.substr(at_, 4096);
        for (const char last : {'\r', '\x85', '\xA8', '\xA9'}) run = run.substr(0, run.find(last));
        plain_until_ = at_ + run.size();
      }
      at_ = std::min(text_.substr(0, plain_until_).find('\n', at_), plain_until_);
    } while (!ended() && take() != '\n');
  }

  // Gives the runs of its items, if it seems to have any.
  std::vector<YamlPiece> pass_document() {
    std::vector<YamlPiece> runs;
    if (sees("---")) pass_line();
    for (bool is_first = true; !ended() && !sees("---");) {
      if (const auto indent = is_first ? indent_of_content() : std::nullopt;
          indent && std::exchange(is_first, false) &&
          (peek(*indent) == '{' || peek(*indent) == '[')) {
        runs = pass_flow(peek(*indent) == '[');
      } else if (runs.empty() && sees("items:")) {
        pass_line();
        runs = pass_block_items();
        continue;
      }
      pass_line();
    }
    return runs;
  }

  // Nothing for a blank line or a comment.
  std::optional<std::size_t> indent_of_content() const {
    std::size_t indent = 0;
    while (peek(indent) == ' ') ++indent;
    const char c = peek(indent);
    return c == '\n' || c == '\r' || c == '#' ? std::nullopt : std::optional(indent);
  }

  std::vector<YamlPiece> pass_block_items() {
    std::vector<YamlPiece> runs;
    for (std::size_t own = 0; !ended(); pass_line()) {
      const auto indent = indent_of_content();
      if (!indent || (!runs.empty() && *indent > own)) continue;
      if (!sees("-", *indent) || *indent < own) break;
      own = *indent;
      if (!runs.empty()) runs.back().end = at_;
      if (runs.empty() || at_ - runs.back().begin >= size_)
        runs.push_back(piece_here(Form::kBlockItems));
    }
    if (!runs.empty()) runs.back().end = at_;
    return runs;
  }

  // Gives up at what is not JSON.
  std::vector<YamlPiece> pass_flow(bool is_bare_list) {
    std::vector<YamlPiece> runs;
    const int own = is_bare_list ? 1 : 2;
    bool follows_key = is_bare_list;
    for (int depth = 0; !ended();) {
      const std::size_t before = at_;
      const char c = take();
      if (c == '\'' || c == '#') break;
      if (c == '"') {
        for (char inner = 0; !ended() && (inner = take()) != '"';) {
          if (inner == '\\' && !ended()) take();
        }
        follows_key = text_.substr(before, at_ - before) == "\"items\"";
      } else if (c == '{' || c == '[') {
        if (++depth == own && c == '[' && follows_key) runs.push_back(piece_here(Form::kFlowItems));
      } else if (c == '}' || c == ']') {
        if (depth-- == own && !runs.empty()) {
          runs.back().end = before;
          return runs;
        }
        if (depth == 0) break;
      } else if (c == ',' && depth == own && !runs.empty() && at_ - runs.back().begin >= size_) {
        runs.back().end = before;
        runs.push_back(piece_here(Form::kFlowItems));
      }
    }
    return {};
  }

  // Of the document that began at `begin` and has just been passed; nothing if it stays whole.
  std::optional<Document> rest_of(std::size_t begin, const std::vector<YamlPiece>& runs) const {
    if (runs.size() < 2) return std::nullopt;
    const std::string_view head = text_.substr(begin, runs.front().begin - begin);
    const std::string_view foot = text_.substr(runs.back().end, at_ - runs.back().end);
    if (head.size() + foot.size() > kLongestRest) return std::nullopt;
    const auto parsed =
        parse_yaml(std::string(head).append(foot), "", {.refuse_repeated_keys = true});
    if (!parsed || parsed->size() != 1) return std::nullopt;
    const Value rest = parsed->front().value();
    const Value* items = rest.is_array() ? &rest : rest.find("items");
    const bool is_hollow = items != nullptr && (runs.front().form == Form::kFlowItems
                                                    ? items->is_array() && items->size() == 0
                                                    : items->is_null());
    return is_hollow && is_list_(rest) ? std::optional(parsed->front().document()) : std::nullopt;
  }

  const std::string_view text_;
  const std::size_t size_;
  const std::function<bool(Value)>& is_list_;
  const std::function<void()>& breathe_;
  std::size_t at_ = 0;
  std::size_t breathed_at_ = 0;
  std::size_t plain_until_ = 0;  // up to here only a line feed ends a line
  SourceMap::Point point_{1, 1};
  std::vector<YamlPiece> pieces_;
};

}  // namespace

std::vector<YamlPiece> cut_yaml(std::string_view text, std::size_t size,
                                const std::function<bool(Value rest)>& is_list,
                                const std::function<void()>& breathe) {
  const bool is_utf16 = std::ranges::any_of(
      text.substr(0, 2), [](char c) { return c == '\0' || c == '\xFE' || c == '\xFF'; });
  if (is_utf16 || text.size() <= size) return {{.end = text.size()}};
  return YamlCutter(text, size, is_list, breathe).cut();
}

}  // namespace usher
