// Text and values with {{ }} in them.
#include <algorithm>

#include <fmt/core.h>

#include "engine/convert/site.h"
#include "engine/formats/classic/context/template.h"
#include "engine/value/build.h"
#include "engine/value/json.h"
#include "engine/value/text.h"

namespace usher::convert {
namespace {

// As in a parsed patchesJson6902.
constexpr std::string_view kHoleOpen = "\uE000";
constexpr std::string_view kHoleClose = "\uE001";

}  // namespace

Term list_term(std::vector<Term> parts, Arena& arena) {
  if (std::ranges::all_of(parts, [](const Term& part) { return part.constant.has_value(); })) {
    ArrayBuilder items(arena);
    for (const Term& part : parts) items.push(*part.constant);
    return Term::of(items.build());
  }
  std::vector<Code> items;
  Term out{.text = Term::Text::kWord, .name = parts.back().name};
  Type item = collapsed(parts.front()).type;
  for (const Term& part : parts) {
    items.push_back(or_null(part));
    item = common_type(item, collapsed(part).type);
    out.text = std::min(out.text, part.text);
    if (part.layers == 0)
      out.probes.insert(out.probes.end(), part.probes.begin(), part.probes.end());
  }
  out.value = list_of(items);
  out.type = list_type(item);
  out.layers = 1;
  out.parts = std::move(parts);
  return out;
}

std::string Holed::mark(std::size_t hole) {
  return fmt::format("{}{}{}", kHoleOpen, hole, kHoleClose);
}

Holed Holed::of(std::string_view text, const Site& site) {
  if (contains(text, kHoleOpen)) refuse("the text has the private character U+E000");
  Site within = site;
  within.in_braces = true;
  Holed out;
  while (!text.empty()) {
    const std::size_t length = context::variable_length(text);
    if (length == 0) {
      const bool is_escape = text.starts_with("\\{{");
      out.text += is_escape ? "{{" : text.substr(0, 1);
      text.remove_prefix(is_escape ? 3 : 1);
      continue;
    }
    std::string_view body = trim(text.substr(2, length - 4));
    if (body.starts_with('-')) body = trim(body.substr(1));
    if (body == "@") refuse("{{ @ }} is not translated; write the field's path");
    out.text += mark(out.holes.size());
    out.holes.push_back(strict(translate_query(body, within)));
    text.remove_prefix(length);
  }
  return out;
}

bool Holed::has_hole(std::string_view piece) const {
  return !holes.empty() && contains(piece, kHoleOpen);
}

std::optional<Term> Holed::whole_hole(std::string_view piece) const {
  if (!has_hole(piece) || !piece.starts_with(kHoleOpen) || !piece.ends_with(kHoleClose))
    return std::nullopt;
  const auto index = parse_int(piece.substr(kHoleOpen.size(), piece.size() - 2 * kHoleOpen.size()));
  return index ? std::optional(holes.at(static_cast<std::size_t>(*index))) : std::nullopt;
}

Term Holed::fill(std::string_view piece, const Site& site) const {
  std::vector<Code> parts;
  Term out{.type = type_of(Sort::kText), .text = Term::Text::kPlain};
  while (!piece.empty()) {
    const std::size_t start = holes.empty() ? std::string_view::npos : piece.find(kHoleOpen);
    const std::size_t length = start == 0 ? piece.find(kHoleClose) + kHoleClose.size() : start;
    const std::string_view next = piece.substr(0, length);
    const Term part = start == 0 ? *whole_hole(next) : site.constant(next);
    parts.push_back(as_text(part));
    if (part.sort() != Sort::kInteger) out.text = std::min(out.text, collapsed(part).text);
    if (start == 0) out.probes.insert(out.probes.end(), part.probes.begin(), part.probes.end());
    piece.remove_prefix(next.size());
  }
  out.value = parts.empty() ? quote("") : concat(parts);
  return out.value->form == Code::Form::kText ? site.constant(out.value->text) : out;
}

std::vector<Code> Holed::values() const {
  std::vector<Code> all;
  all.reserve(holes.size());
  for (const Term& hole : holes) all.push_back(hole.is_sure() ? hole.value : hole.present);
  return all;
}

std::vector<Code> reads_of(Value value, const Site& site) {
  std::vector<Code> reads;
  const auto add = [&](Value part) {
    std::ranges::move(reads_of(part, site), std::back_inserter(reads));
  };
  if (contains(value.as_string(), "{{")) reads = Holed::of(value.as_string(), site).values();
  std::ranges::for_each(value.items(), add);
  for (const auto& [key, member] : value.members()) {
    add(Value::string(key));
    add(member);
  }
  return reads;
}

Term translate_value(Value value, const Site& site) {
  if (!contains(to_json(value), "{{")) return Term::of(value);
  if (value.is_string()) {
    const Holed text = Holed::of(value.as_string(), site);
    const auto whole = text.whole_hole(text.text);
    return whole ? *whole : text.fill(text.text, site);
  }
  std::vector<Term> items;
  for (const Value item : value.items()) items.push_back(translate_value(item, site));
  if (value.is_array()) return list_term(std::move(items), site.book->arena);
  std::vector<Code> entries;
  for (const auto& [key, member] : value.members()) {
    entries.push_back(as_text(translate_value(Value::string(key), site)));
    entries.push_back(or_null(translate_value(member, site)));
  }
  return Term::of(map_of(entries), Sort::kMap);
}

}  // namespace usher::convert
