#include "engine/convert/converter.h"

#include <algorithm>

#include <fmt/core.h>

#include "engine/builtins/digest.h"
#include "engine/convert/bodies.h"
#include "engine/convert/proof.h"
#include "engine/formats/classic/format.h"
#include "engine/kube/scan.h"
#include "engine/value/text.h"

namespace usher::convert {

// The rules that are converted, and proved, together.
struct Converter::Piece {
  struct Spared {
    std::shared_ptr<const Compiled> exception;
    Code condition;
  };

  std::vector<const Draft*> all_drafts() const {
    std::vector<const Draft*> all;
    all.reserve(drafts.size());
    for (const Draft& draft : drafts) all.push_back(&draft);
    return all;
  }

  // A native policy has no exceptions but its own conditions.
  std::string text() const {
    std::vector<std::string> documents;
    for (Draft draft : drafts) {
      for (const Spared& each : draft.is_native ? spared : std::vector<Spared>())
        draft.conditions.push_back(
            {fmt::format("exception-{}", draft.conditions.size()), negated(each.condition)});
      documents.push_back(write_draft(draft));
    }
    return join(documents, "---\n");
  }

  const Compiled* unit = nullptr;
  std::vector<const Rule*> rules;
  std::list<Notebook> books;
  std::vector<Target> targets;  // of the classic rules
  std::vector<Draft> drafts;
  std::vector<Spared> spared;
  std::optional<Proof> proof;
  std::size_t compared = 0;
  std::optional<Diagnostic> refusal;
};

namespace {

// Gives what `work` refuses.
template <class Work>
std::optional<Diagnostic> attempt(const Location& where, Work work) {
  try {
    work();
    return std::nullopt;
  } catch (Refusal& refusal) {
    if (refusal.reason.where.file.empty()) refusal.reason.where = where;
    return refusal.reason;
  }
}

// Kyverno puts a policy's name in labels, which hold 63 characters.
std::string as_name(std::string_view words) {
  constexpr std::size_t kLongest = 63, kDigest = 6;
  std::string name;
  for (const char c : to_lower(words)) {
    const bool fits =
        kube::is_alnum(c) || (c == '.' && !name.empty() && kube::is_alnum(name.back()));
    if (fits || (!name.ends_with('-') && !name.ends_with('.'))) name += fits ? c : '-';
  }
  name = trim(name, "-.");
  if (!name.empty() && name.size() <= kLongest) return name;
  Arena arena;
  const std::string digest(
      builtins::hex_digest(builtins::Hash::kSha256, words, arena)->as_string().substr(0, kDigest));
  return name.empty()
             ? digest
             : fmt::format("{}-{}", trim(name.substr(0, kLongest - kDigest - 1), "-."), digest);
}

bool overlap(const Draft& a, const Draft& b) {
  return std::ranges::any_of(a.targets, [&](const Target& one) {
    return std::ranges::any_of(b.targets, [&](const Target& other) {
      return one.resource.plural == other.resource.plural || one.resource.plural == "*" ||
             other.resource.plural == "*";
    });
  });
}

}  // namespace

bool is_classic(const Compiled& unit) {
  return unit.kind->format == &classic::format() && unit.kind->role != DocumentKind::Role::kData;
}

Converter::Converter(Units units, ConvertOptions options)
    : units_(std::move(units)), options_(options) {
  for (const auto& unit : units_) {
    if (unit->fault) others_[unit.get()] = {.source = unit->full_name(), .refusal = unit->fault};
    if (!unit->fault && unit->policy) add_policy(*unit);
  }
  for (const auto& unit : units_) {
    if (unit->exception) add_exception(unit);
  }
}

Converter::~Converter() = default;

void Converter::prove(Piece& piece) const {
  std::string text = piece.text();
  std::vector<std::shared_ptr<const PolicyException>> exceptions;
  for (const auto& [unit, condition] : piece.spared) {
    exceptions.push_back(unit->exception);
    if (!options_.native)
      text +=
          "---\n" + write_exception(*unit->exception, unit->name, piece.all_drafts(), condition);
  }
  Proof proof(*piece.unit->policy, piece.rules, exceptions, text, options_.known);
  std::size_t compared = 0;
  for (const Notebook& book : piece.books) compared += proof.compare_samples(book, piece.targets);
  piece.proof = std::move(proof);
  piece.compared = compared;
}

void Converter::name(Piece& piece, bool is_whole) {
  const Policy& policy = *piece.unit->policy;
  const std::string owner =
      options_.native && !policy.ns.empty() ? policy.ns + "-" + policy.name : policy.name;
  for (Draft& draft : piece.drafts) {
    const char* action = piece.drafts.size() == 1                  ? ""
                         : draft.action == FailureAction::kEnforce ? "-enforce"
                                                                   : "-audit";
    draft.name = as_name((is_whole ? owner : owner + "-" + piece.rules.front()->name) + action);
    if (!is_whole)
      draft.notes.insert(draft.notes.begin(), "Its other rules are policies of their own.");
    if (!names_
             .insert(fmt::format("{} {} {}", draft.kind(), options_.native ? "" : policy.ns,
                                 draft.name))
             .second)
      piece.refusal = {
          piece.rules.front()->where(),
          fmt::format("another rule is converted to {} {} already", draft.kind(), draft.name)};
  }
}

void Converter::add_policy(const Compiled& unit) {
  std::list<Piece> pieces;
  for (const Rule& rule : unit.policy->rules) {
    if (rule.is_autogen() || rule.pins_images) continue;
    Piece& piece = pieces.emplace_back();
    piece.unit = &unit;
    piece.rules = {&rule};
    Notebook& book = piece.books.emplace_back();
    book.known = options_.known;
    book.guesses_plurals = options_.guesses_plurals;
    piece.refusal = attempt(rule.where(), [&] {
      piece.drafts = translate_rule(*unit.policy, rule, options_.native, book, piece.targets);
      for (std::size_t i = 0; i < piece.drafts.size(); ++i)
        piece.drafts[i].name = fmt::format("draft-{}", i);
      prove(piece);
    });
  }
  add_mutations(pieces);
  for (Piece& piece : pieces) {
    if (!piece.refusal) name(piece, pieces.size() == 1);
  }
  pieces_.splice(pieces_.end(), pieces);
}

// Policies run in no promised order, so mutate rules that can meet one object stay together.
void Converter::add_mutations(std::list<Piece>& pieces) {
  const auto mutates = [](const Piece& piece) {
    return !piece.refusal && piece.rules.front()->type == RuleType::kMutate;
  };
  std::vector<Piece*> all;
  for (Piece& piece : pieces) {
    if (mutates(piece)) all.push_back(&piece);
  }
  const bool any_overlap = std::ranges::any_of(all, [&](const Piece* a) {
    return std::ranges::any_of(all, [&](const Piece* b) {
      return a != b && overlap(a->drafts.front(), b->drafts.front());
    });
  });
  if (!any_overlap) return;
  Piece& first = *all.front();
  std::vector<const Draft*> drafts;
  for (Piece* piece : all) {
    drafts.push_back(&piece->drafts.front());
    if (piece == &first) continue;
    first.rules.push_back(piece->rules.front());
    first.books.splice(first.books.end(), piece->books);
    first.targets.insert(first.targets.end(), piece->targets.begin(), piece->targets.end());
  }
  first.refusal = attempt(first.rules.front()->where(), [&] {
    first.drafts = {join_mutations(drafts, first.books.front())};
    prove(first);
  });
  pieces.remove_if(
      [&](const Piece& piece) { return &piece != &first && std::ranges::count(all, &piece) > 0; });
}

void Converter::add_exception(const std::shared_ptr<const Compiled>& unit) {
  Conversion& conversion = others_[unit.get()] = {.source = unit->full_name()};
  std::vector<Piece*> changed;
  conversion.refusal = attempt(unit->where(), [&] {
    for (const PolicyException::Target& target : unit->exception->targets) {
      if (std::ranges::none_of(units_, [&](const auto& each) {
            return each->policy && each->policy->excepted_as == target.policy;
          }))
        refuse(fmt::format("it names the policy {}, which was not given", target.policy));
    }
    for (Piece& piece : pieces_) {
      if (piece.refusal) continue;
      const Code condition =
          translate_exception(*unit->exception, piece.drafts.front(), piece.books.front());
      if (condition.is_false()) continue;
      piece.spared.push_back({unit, condition});
      changed.push_back(&piece);
      prove(piece);
    }
  });
  for (Piece* piece : conversion.refusal ? changed : std::vector<Piece*>()) {
    piece->spared.pop_back();
    piece->refusal = attempt(unit->where(), [&] { prove(*piece); });
  }
}

std::vector<const Rule*> Converter::rules() const {
  std::vector<const Rule*> all;
  for (const Piece& piece : pieces_) {
    for (const Rule& rule : piece.unit->policy->rules) {
      if (!piece.refusal && std::ranges::count(piece.rules, rule.author_name, &Rule::name) > 0)
        all.push_back(&rule);
    }
  }
  return all;
}

void Converter::compare(Value object, const Lookup& lookup) {
  for (Piece& piece : pieces_) {
    if (!piece.refusal)
      piece.refusal =
          attempt({}, [&] { piece.compared += piece.proof->compare_object(object, lookup); });
  }
}

std::vector<Conversion> Converter::conversions() const {
  std::vector<Conversion> all;
  for (const auto& unit : units_) {
    const auto other = others_.find(unit.get());
    Conversion own = other != others_.end() ? other->second : Conversion();
    for (const Piece& piece : pieces_) {
      std::vector<std::string> written;
      written.reserve(piece.drafts.size());
      for (const Draft& draft : piece.drafts) written.push_back(draft.kind() + " " + draft.name);
      for (const Rule* rule : piece.unit == unit.get() ? piece.rules : std::vector<const Rule*>()) {
        all.push_back({unit->full_name() + (rule->name.empty() ? "" : "/") + rule->name,
                       piece.refusal ? "" : join(written, ", "), piece.refusal ? 0 : piece.compared,
                       piece.refusal, std::ranges::any_of(piece.drafts, &Draft::checks_images),
                       unit.get()});
      }
      if (piece.refusal || std::ranges::count(piece.spared, unit, &Piece::Spared::exception) == 0)
        continue;
      own.written = options_.native ? "a match condition" : "PolicyException " + unit->name;
      own.compared += piece.compared;
    }
    if (other == others_.end()) continue;
    if (own.written.empty() && !own.refusal)
      own.refusal = {unit->where(), "it spares no rule that was converted"};
    own.unit = unit.get();
    all.push_back(own);
  }
  return all;
}

std::vector<ConvertedFile> Converter::files() const {
  std::vector<ConvertedFile> all;
  std::set<std::string> taken;
  for (const auto& unit : units_) {
    std::vector<std::string> documents;
    std::vector<std::pair<Code, std::vector<const Draft*>>> by_condition;
    for (const Piece& piece : pieces_) {
      if (piece.refusal) continue;
      if (piece.unit == unit.get()) documents.push_back(piece.text());
      for (const auto& [exception, condition] : piece.spared) {
        if (exception != unit || options_.native) continue;
        auto same =
            std::ranges::find(by_condition, condition, &decltype(by_condition)::value_type::first);
        if (same == by_condition.end())
          same = by_condition.emplace(same, condition, std::vector<const Draft*>());
        std::ranges::move(piece.all_drafts(), std::back_inserter(same->second));
      }
    }
    for (const auto& [condition, drafts] : by_condition) {
      const std::string name =
          by_condition.size() == 1 ? unit->name : as_name(unit->name + "-" + drafts.front()->name);
      documents.push_back(write_exception(*unit->exception, name, drafts, condition));
    }
    if (documents.empty()) continue;
    const std::string stem = as_name(unit->full_name()) + (unit->exception ? ".exception" : "");
    std::string file = stem + ".yaml";
    for (int n = 2; !taken.insert(file).second; ++n) file = fmt::format("{}.{}.yaml", stem, n);
    all.push_back({file, join(documents, "---\n"), unit.get()});
  }
  return all;
}

std::optional<Expectation> Converter::expect(std::string_view policy, std::string_view rule,
                                             Value object, const Lookup& lookup) const {
  for (const Piece& piece : pieces_) {
    if (piece.refusal || (piece.unit->name != policy && piece.unit->full_name() != policy))
      continue;
    const bool has_it = std::ranges::any_of(piece.unit->policy->rules, [&](const Rule& each) {
      return each.name == rule &&
             std::ranges::count(piece.rules, each.author_name, &Rule::name) > 0;
    });
    if (!has_it) continue;
    Expectation out{piece.drafts.front().name,
                    "is" + replace_all(piece.drafts.front().kind(), "Namespaced", "")};
    if (const auto result =
            object.is_null() ? std::nullopt : piece.proof->converted_result(object, lookup)) {
      out.outcome = result->second;
      // The proof knows the drafts by their first names.
      if (piece.drafts.size() > 1 &&
          (result->first == "draft-1" || result->first == piece.drafts[1].name))
        out.policy = piece.drafts[1].name;
    }
    return out;
  }
  return std::nullopt;
}

}  // namespace usher::convert
