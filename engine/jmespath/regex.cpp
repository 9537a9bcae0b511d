#include "engine/jmespath/regex.h"

#include <vector>

#include <re2/re2.h>

#include "engine/kube/scan.h"
#include "engine/value/text.h"

namespace usher::jmespath {
namespace {

// A run of literal text, then a group if there is one.
struct Piece {
  std::string_view text;
  int group = -1;
};

int group_called(std::string_view name, const RE2& program) {
  if (kube::is_number(name) && (name.size() == 1 || name[0] != '0')) {
    const std::int64_t number = parse_int(name).value_or(-1);
    return number <= program.NumberOfCapturingGroups() ? static_cast<int>(number) : -1;
  }
  const auto found = program.NamedCapturingGroups().find(std::string(name));
  return found == program.NamedCapturingGroups().end() ? -1 : found->second;
}

std::vector<Piece> parse_replacement(std::string_view text, const RE2& program) {
  std::vector<Piece> pieces;
  while (!text.empty()) {
    pieces.push_back({kube::take_while(text, [](char c) { return c != '$'; })});
    if (!kube::take(text, '$')) break;
    std::string_view rest = text;
    const bool braced = kube::take(rest, '{');
    const auto name = kube::take_while(rest, [](char c) { return kube::is_alnum(c) || c == '_'; });
    if (name.empty() || (braced && !kube::take(rest, '}'))) {
      kube::take(text, '$');
      pieces.push_back({"$"});
    } else {
      pieces.back().group = group_called(name, program);
      text = rest;
    }
  }
  return pieces;
}

}  // namespace

Regex::Regex(std::unique_ptr<const re2::RE2> program) : program_(std::move(program)) {}
Regex::~Regex() = default;

Result<std::shared_ptr<const Regex>> Regex::compile(std::string_view pattern) {
  if (pattern.size() > 1 << 20) return fail("the regular expression is too long");
  auto program = std::make_unique<const RE2>(std::string(pattern), RE2::Quiet);
  // Go also spells a named group as (?<name>...), which older versions of RE2 do not.
  if (program->error_code() == RE2::ErrorBadPerlOp)
    program = std::make_unique<const RE2>(usher::replace_all(pattern, "(?<", "(?P<"), RE2::Quiet);
  if (!program->ok()) return fail("invalid regular expression: " + program->error());
  return std::make_shared<const Regex>(std::move(program));
}

std::size_t Regex::size() const { return static_cast<std::size_t>(program_->ProgramSize()); }

void Regex::charge_scan(std::string_view text, Arena& arena) const {
  arena.charge(1 + text.size() * (size() + 16) / 256);
}

bool Regex::found_in(std::string_view text, Arena& arena) const {
  charge_scan(text, arena);
  return RE2::PartialMatch({text.data(), text.size()}, *program_);
}

int Regex::groups() const { return program_->NumberOfCapturingGroups(); }

std::vector<std::string_view> Regex::find_all(std::string_view text, int group, std::size_t limit,
                                              Arena& arena) const {
  charge_scan(text, arena);
  if (text.empty()) text = "";  // offsets are taken from its address
  std::vector<re2::StringPiece> parts(static_cast<std::size_t>(group) + 1);
  std::vector<std::string_view> found;
  std::size_t last_end = std::string_view::npos;
  for (std::size_t from = 0; from <= text.size() && found.size() < limit;) {
    arena.charge(8 + (text.size() - from) / 4096);
    if (!program_->Match({text.data(), text.size()}, from, text.size(), RE2::UNANCHORED,
                         parts.data(), group + 1))
      break;
    const auto end = static_cast<std::size_t>(parts[0].data() - text.data()) + parts[0].size();
    // An empty match that touches the match before it does not count.
    if (end != last_end) found.emplace_back(parts.back().data(), parts.back().size());
    last_end = end;
    from = std::max(
        end, from + std::max<std::size_t>(
                        from < text.size() ? utf8_sequence_length(text.substr(from)) : 0, 1));
  }
  return found;
}

std::string Regex::replace_all(std::string_view text, std::string_view replacement, bool expand,
                               Arena& arena) const {
  charge_scan(text, arena);
  const std::vector<Piece> pieces =
      expand ? parse_replacement(replacement, *program_) : std::vector<Piece>{{replacement}};
  int wanted = 1;
  for (const Piece& piece : pieces) wanted = std::max(wanted, piece.group + 1);
  std::vector<re2::StringPiece> groups(static_cast<std::size_t>(wanted));

  if (text.empty()) text = "";  // offsets are taken from its address
  std::string out;
  const auto put = [&](std::string_view part) {
    arena.charge_bytes(part.size());
    out += part;
  };
  std::size_t copied = 0;
  for (std::size_t from = 0; from <= text.size();) {
    // One search may read all that is left, so let the budget look at the time often.
    arena.charge(8 + pieces.size() + (text.size() - from) / 4096);
    if (!program_->Match({text.data(), text.size()}, from, text.size(), RE2::UNANCHORED,
                         groups.data(), wanted))
      break;
    const auto start = static_cast<std::size_t>(groups[0].data() - text.data());
    const std::size_t end = start + groups[0].size();
    put(text.substr(copied, start - copied));
    // An empty match that touches the match before it is not replaced.
    if (end > copied || start == 0) {
      for (const Piece& piece : pieces) {
        put(piece.text);
        if (piece.group < 0) continue;
        const re2::StringPiece& group = groups[static_cast<std::size_t>(piece.group)];
        put({group.data(), group.size()});
      }
    }
    copied = end;
    const std::size_t width = from < text.size() ? utf8_sequence_length(text.substr(from)) : 0;
    from = std::max(end, from + std::max<std::size_t>(width, 1));
  }
  put(text.substr(copied));
  return out;
}

}  // namespace usher::jmespath
