#include <algorithm>
#include <utility>

#include "engine/formats/classic/validate/pattern_tree.h"
#include "engine/kube/wildcard.h"
#include "engine/value/build.h"
#include "engine/value/excerpt.h"
#include "engine/value/json.h"
#include "engine/value/text.h"

namespace usher::validate {

struct Pattern::Step {
  std::string_view key;  // empty for an index
  std::size_t index;
  const Step* next;
};

namespace {

using context::Anchor;
using Field = PatternNode::Field;
using Kind = PatternNode::Kind;

constexpr int kMostSkipsTold = 8;
// For more fields than this, a map is indexed rather than searched for each.
constexpr std::size_t kFewFields = 32;

// kWaived is an unmet global anchor, which other anchors cannot outweigh until a list holds it.
enum class Status { kMet, kSkipped, kWaived, kFailed, kForbidden };

bool is_skip(Status status) { return status == Status::kSkipped || status == Status::kWaived; }

bool is_failure(Status status) { return status == Status::kFailed || status == Status::kForbidden; }

std::string pointer(const Pattern::Step* step, bool leave_out_last) {
  std::string out;
  for (; step != nullptr && (step->next != nullptr || !leave_out_last); step = step->next) {
    out.append("/").append(step->key.empty() ? std::to_string(step->index)
                                             : std::string(step->key));
  }
  return out;
}

// One walk of a pattern over a value. `fit` describes the latest miss, and its path grows as the
// walk returns from it.
class Walk {
 public:
  Walk(std::span<const Value> slots, Arena& arena) : slots_(slots), asked_(arena), arena_(arena) {}

  Status match(const PatternNode& written, const Value* value) {
    arena_.charge();
    const PatternNode& node = filled(written);
    const Value actual = value != nullptr ? *value : Value();
    Status status = Status::kMet;
    if (node.kind == Kind::kMap) {
      status = actual.is_object() ? match_map(node, actual) : miss(node, value, "a map");
    } else if (node.kind == Kind::kList) {
      status = actual.is_array() ? match_list(node, actual) : miss(node, value, "a list");
    } else if (!fits_scalar(node, actual)) {
      status = miss(node, value);
    }
    // What a slot gave does not outlive the walk.
    if (status != Status::kMet && &node != &written) fit.where = &written.where;
    return status;
  }

  // `value`, which is at `path`, has just failed `written`. Asks the same of each of its fields or
  // items in turn, and so lists the failures that the first one hid.
  void survey(const PatternNode& written, const Value* value, const std::string& path,
              std::vector<Violation>& found) {
    const PatternNode& node = filled(written);
    const Value actual = value != nullptr ? *value : Value();
    if (&node == &written && node.kind == Kind::kMap && actual.is_object()) {
      return survey_map(node, actual, path, found);
    }
    const bool each_item = &node == &written && node.kind == Kind::kList && actual.is_array() &&
                           !node.items.empty() && filled(node.items[0]).kind == Kind::kMap;
    if (!each_item) {
      match(written, value);
      return report(path, found);
    }
    for (std::size_t i = 0; i < actual.size(); ++i) {
      if (!is_failure(match(node.items[0], &actual.items()[i]))) continue;
      survey(node.items[0], &actual.items()[i], path + "/" + std::to_string(i), found);
    }
  }

  // For a walk that is kept beside others: what its slots gave then counts as held.
  void charge_filled() { arena_.charge_bytes(std::exchange(filled_bytes_, 0)); }

  bool lacks_an_asked_key() const { return !std::ranges::all_of(asked_.view(), &Asked::found); }

  Pattern::Fit fit;

 private:
  struct Asked {
    std::string_view key;
    bool found;
  };

  void report(const std::string& path, std::vector<Violation>& found) {
    charge_tree(fit.actual.value_or(Value()), arena_);
    found.push_back(fit.violation());
    if (!path.empty()) found.back().path = path + pointer(fit.steps, false);
  }

  void survey_map(const PatternNode& node, Value map, const std::string& path,
                  std::vector<Violation>& found) {
    const MemberIndex members(map);
    for (std::size_t i = 0; i < node.fields.size(); ++i) {
      const Field& field = node.fields[i];
      const Value* value = members.find(field.key.name);
      const Status status =
          field.wildcard ? match_wildcard(field, map) : match_field(field, field.key.name, value);
      if (is_skip(status) && (status == Status::kWaived || i >= node.anchors)) return;
      if (!is_failure(status)) continue;
      const bool demands =
          field.key.anchor == Anchor::kNone || field.key.anchor == Anchor::kEquality;
      if (demands && !field.wildcard && field.node.kind != Kind::kScalar &&
          field.node.kind != Kind::kSlot) {
        survey(field.node, value, path + "/" + std::string(field.key.name), found);
      } else {
        report(path, found);
      }
    }
  }

  const PatternNode& filled(const PatternNode& node) {
    return node.kind == Kind::kSlot ? fill(node) : node;
  }

  [[gnu::noinline]] const PatternNode& fill(const PatternNode& node) {
    filled_.resize(slots_.size());
    if (!filled_[node.slot])
      filled_[node.slot] = compile_filled(slots_[node.slot], node.place, filled_bytes_, arena_);
    return *filled_[node.slot];
  }

  bool fits_scalar(const PatternNode& node, Value value) {
    if (!value.is_array()) return node.scalar.matches(value, arena_);
    arena_.charge(value.size());
    return std::ranges::all_of(value.items(),
                               [&](Value item) { return node.scalar.matches(item, arena_); });
  }

  Status miss(const PatternNode& node, const Value* value, std::string_view wanted = {}) {
    fit = {.expected = node.source, .wanted = wanted, .where = &node.where};
    if (value != nullptr) fit.actual = *value;
    return Status::kFailed;
  }

  Status below(Status status, std::string_view key, std::size_t index = 0) {
    for (Pattern::Fit* each = &fit; status != Status::kMet && each != nullptr;
         each = each->earlier) {
      each->steps = std::construct_at(arena_.allocate<Pattern::Step>(1), key, index, each->steps);
    }
    return status;
  }

  // Puts the skips of earlier fields or items behind the latest, which then stands for them all.
  void join_skips(Pattern::Fit*& earlier) {
    Pattern::Fit* last = &fit;
    for (int count = 1; count < kMostSkipsTold; ++count) {
      if (last->earlier == nullptr) last->earlier = std::exchange(earlier, nullptr);
      if (last->earlier == nullptr) break;
      last = last->earlier;
    }
    last->earlier = nullptr;
    earlier = std::construct_at(arena_.allocate<Pattern::Fit>(1), fit);
  }

  bool fits_key(const Field& field, std::string_view key) {
    return kube::wildcard_match(field.key.name, key, &arena_);
  }

  // Here and below, `members` finds the members of `map`: it is `map` itself, or its MemberIndex.
  bool has_key(const Field& field, Value map, const auto& members) {
    if (!field.wildcard) return members.find(field.key.name) != nullptr;
    return std::ranges::any_of(map.members(),
                               [&](const Member& member) { return fits_key(field, member.key); });
  }

  void note_asked_keys(const PatternNode& node, Value map, const auto& members) {
    for (const Field& field : node.fields) {
      if (field.key.anchor != Anchor::kCondition && field.key.anchor != Anchor::kExistence)
        continue;
      arena_.charge(asked_.size() / 16);
      const auto known = std::ranges::find(asked_.view(), field.written, &Asked::key);
      if (known == asked_.view().end()) {
        asked_.push({field.written, has_key(field, map, members)});
      } else {
        known->found |= has_key(field, map, members);
      }
    }
  }

  Status match_map(const PatternNode& node, Value map) {
    if (node.fields.size() > kFewFields) return match_wide_map(node, map);
    arena_.charge(node.fields.size() * map.steps_to_find());
    return match_fields(node, map, map);
  }

  [[gnu::noinline]] Status match_wide_map(const PatternNode& node, Value map) {
    arena_.charge(node.fields.size() + map.size());
    return match_fields(node, map, MemberIndex(map));
  }

  Status match_fields(const PatternNode& node, Value map, const auto& members) {
    if (node.asks_for_keys) note_asked_keys(node, map, members);
    // An unmet condition skips the map. Other anchors skip it only if all of them are skipped.
    std::size_t skipped = 0;
    Pattern::Fit* skips = nullptr;
    for (std::size_t i = 0; i < node.fields.size(); ++i) {
      const Field& field = node.fields[i];
      const Value* value = field.wildcard ? nullptr : members.find(field.key.name);
      // Most of a typical pattern is about fields that are optional and absent.
      if (value == nullptr && !field.wildcard && field.key.anchor == Anchor::kEquality) continue;
      const Status status =
          field.wildcard ? match_wildcard(field, map) : match_field(field, field.key.name, value);
      if (status == Status::kMet) continue;
      const bool may_go_on =
          status == Status::kSkipped && i < node.anchors && field.key.anchor != Anchor::kCondition;
      if (may_go_on) join_skips(skips);
      if (!may_go_on || ++skipped == node.anchors) return status;
    }
    return Status::kMet;
  }

  // A condition is met by any key that fits, and a demand is made of every one.
  Status match_wildcard(const Field& field, Value map) {
    const bool any = field.key.anchor == Anchor::kCondition || field.key.anchor == Anchor::kGlobal;
    std::optional<Status> status;
    for (const Member& member : map.members()) {
      if (!fits_key(field, member.key)) continue;
      status = match_field(field, member.key, &member.value);
      if ((*status == Status::kMet) == any) break;
    }
    return status ? *status : match_field(field, field.key.name, nullptr);
  }

  Status match_field(const Field& field, std::string_view key, const Value* value) {
    if (field.key.anchor == Anchor::kNone) return below(match_plain(field.node, value), key);
    if (value == nullptr) {
      if (field.key.anchor != Anchor::kCondition) return Status::kMet;
      miss(field.node, value);
      return below(Status::kSkipped, key);
    }
    switch (field.key.anchor) {
      case Anchor::kNegation:
        miss(field.node, value, "nothing");
        return below(Status::kForbidden, key);
      case Anchor::kExistence:
        return below(match_existence(field.node, *value), key);
      case Anchor::kEquality:
        return below(match(field.node, value), key);
      default:
        if (match(field.node, value) == Status::kMet) return Status::kMet;
        fit.global = field.key.anchor == Anchor::kGlobal;
        return below(fit.global ? Status::kWaived : Status::kSkipped, key);
    }
  }

  // "*" under a plain key asks only that the field be there, whatever its type.
  Status match_plain(const PatternNode& node, const Value* value) {
    if (filled(node).source.as_string() != "*") return match(node, value);
    if (value != nullptr && !value->is_null()) return Status::kMet;
    miss(node, value, "any value");
    fit.at_parent = true;
    return Status::kFailed;
  }

  Status match_existence(const PatternNode& written, Value list) {
    const PatternNode& node = filled(written);
    if (!list.is_array() || node.kind != Kind::kList) return miss(written, &list, "a list");
    for (const PatternNode& wanted : node.items) {
      const auto fits = [&](const Value& item) { return match(wanted, &item) == Status::kMet; };
      if (std::ranges::none_of(list.items(), fits)) {
        return miss(written, &list);
      }
    }
    return Status::kMet;
  }

  // Only the first entry of a list pattern counts, unless it is a list of lists.
  Status match_list(const PatternNode& node, Value list) {
    if (node.items.empty()) return miss(node, &list, "a pattern that is not an empty list");
    const Kind kind = filled(node.items[0]).kind;
    if (kind == Kind::kScalar) return match(node.items[0], &list);
    const bool by_position = kind == Kind::kList;
    if (by_position && list.size() < node.items.size()) return miss(node, &list);
    const std::size_t count = by_position ? node.items.size() : list.size();
    std::size_t skipped = 0;
    Pattern::Fit* skips = nullptr;
    for (std::size_t i = 0; i < count; ++i) {
      const Status status = below(match(node.items[by_position ? i : 0], &list.items()[i]), {}, i);
      if (status == Status::kMet) continue;
      if (!is_skip(status)) return status;
      join_skips(skips);
      if (++skipped == count) return Status::kSkipped;
    }
    return Status::kMet;
  }

  std::span<const Value> slots_;
  std::vector<std::optional<PatternNode>> filled_;
  std::uint64_t filled_bytes_ = 0;
  ArenaList<Asked> asked_;
  Arena& arena_;
};

std::vector<Violation> survey(const PatternNode& root, std::span<const Value> slots, Value value) {
  Arena arena;
  arena.set_budget(Environment().budget);
  std::vector<Violation> found;
  try {
    Walk(slots, arena).survey(root, &value, "", found);
  } catch (const BudgetExceeded&) {
    found.push_back({"/", "no more violations", "too much to search", root.where});
  }
  return found;
}

}  // namespace

bool is_met(const PatternNode& part, Value value, Arena& arena) {
  return Walk({}, arena).match(part, &value) == Status::kMet;
}

Result<Pattern::Fit> Pattern::fit(Value value, context::Scope& scope,
                                  std::vector<Violation>* every) const {
  USHER_TRY(const auto slots, tree_->slots.fill(scope));
  Walk walk(slots, scope.arena());
  const Status status = walk.match(tree_->root, &value);
  if (status == Status::kMet) return Fit{};
  if (is_skip(status)) {
    walk.fit.outcome = Outcome::kSkip;
  } else {
    const bool unsure = status == Status::kFailed && walk.lacks_an_asked_key();
    walk.fit.outcome = unsure ? Outcome::kError : Outcome::kFail;
    if (every != nullptr) *every = survey(tree_->root, slots, value);
  }
  return walk.fit;
}

Result<Pattern::Test> Pattern::as_test(context::Scope& scope) const {
  USHER_TRY(const auto slots, tree_->slots.fill(scope));
  return [root = &tree_->root, walk = Walk(slots, scope.arena())](Value value) mutable {
    const Status status = walk.match(*root, &value);
    walk.charge_filled();
    return status == Status::kMet;
  };
}

std::string Pattern::Fit::path() const { return pointer(steps, at_parent) + "/"; }

Violation Pattern::Fit::violation() const {
  return {steps != nullptr ? pointer(steps, false) : "/",
          wanted.empty() ? excerpt(expected) : std::string(wanted),
          actual ? excerpt(*actual) : "nothing", *where};
}

std::string Pattern::Fit::unmet_anchors() const {
  const auto shown = [](Value value) {
    // Only a scalar is cheap to print whatever a variable has made of it.
    if (!value.is_scalar()) return std::string(type_name(value));
    return value.is_string() && value.size() < 200 ? std::string(value.as_string())
                                                   : excerpt(value);
  };
  std::string out = earlier == nullptr ? "" : earlier->unmet_anchors() + "; ";
  out += global ? "global anchor mismatch: " : "conditional anchor mismatch: ";
  if (!actual) return out + "conditional anchor key doesn't exist in the resource";
  return out + "resource value '" + shown(*actual) + "' does not match '" + shown(expected) +
         "' at path " + path();
}

}  // namespace usher::validate
