#include "engine/value/shape.h"

#include <algorithm>
#include <cassert>

#include <fmt/core.h>

#include "engine/value/json.h"
#include "engine/value/text.h"
#include "engine/value/yaml.h"

namespace usher {
namespace {

std::string_view type_of(Value field) {
  return field.as_string().substr(0, field.as_string().find(' '));
}

// What stands between the brackets of list<T>, map<T> or enum(A,B).
std::string_view argument(std::string_view type) {
  const std::size_t open = type.find_first_of("<(");
  return type.substr(open + 1, type.size() - open - 2);
}

std::vector<std::string_view> alternatives(std::string_view type) {
  std::vector<std::string_view> found;
  int depth = 0;
  std::size_t start = 0;
  for (std::size_t at = 0; at < type.size(); ++at) {
    depth += type[at] == '<' ? 1 : type[at] == '>' ? -1 : 0;
    if (type[at] == '|' && depth == 0) {
      found.push_back(type.substr(start, at - start));
      start = at + 1;
    }
  }
  found.push_back(type.substr(start));
  return found;
}

std::string_view noun(std::string_view type) {
  if (type == "string" || type.starts_with("enum(")) return "a string";
  if (type == "bool") return "true or false";
  if (type == "int") return "a whole number";
  return type.starts_with("list<") ? "a list" : "a map";
}

std::string_view noun(Value value) {
  if (value.is_string()) return "a string";
  if (value.is_bool()) return "true or false";
  if (value.is_number()) return value.is_int() ? "a whole number" : "a fraction";
  if (value.is_null()) return "null";
  return value.is_array() ? "a list" : "a map";
}

std::string name_of(const Node& node) { return node.path().empty() ? "the document" : node.path(); }

tl::unexpected<Diagnostic> wrong_type(const Node& node, std::span<const std::string_view> types) {
  std::vector<std::string_view> nouns;
  for (const std::string_view type : types) nouns.push_back(noun(type));
  const Value value = node.value();
  const bool needs_quotes = nouns[0] == "a string" && (value.is_bool() || value.is_number());
  return fail(node.where(),
              fmt::format("{} must be {}, not {}{}", name_of(node), join(nouns, " or "),
                          value.is_scalar() ? to_json(value) : std::string(noun(value)),
                          needs_quotes ? "; put it in quotes" : ""));
}

}  // namespace

Shapes::Shapes(std::string_view text) {
  const auto documents = parse_yaml(text, "shapes", {.refuse_repeated_keys = true});
  assert(documents && documents->size() == 1);
  shapes_ = documents->front().document();
}

Result<void> Shapes::check(const Node& node, std::string_view type) const {
  if (type == "any") return {};
  const auto types = alternatives(type);
  const auto fitting = std::ranges::find_if(
      types, [&](std::string_view candidate) { return noun(candidate) == noun(node.value()); });
  if (fitting == types.end()) return wrong_type(node, types);
  type = *fitting;
  if (type.starts_with("list<") || type.starts_with("map<")) {
    for (const Node& item : node.items()) USHER_CHECK(check(item, argument(type)));
    for (const Node& member : node.members()) {
      if (member) USHER_CHECK(check(member, argument(type)));
    }
  } else if (type.starts_with("enum(")) {
    const auto words = split(argument(type), ',');
    if (std::ranges::find(words, node.value().as_string()) == words.end()) {
      return fail(node.where(),
                  fmt::format("{} must be one of {}, not \"{}\"{}", name_of(node),
                              join(words, ", "), node.text(), did_you_mean(node.text(), words)));
    }
  } else if (node.value().is_object() && type != "object") {
    assert(shapes_[type].is_object());
    return check_fields(node, shapes_[type]);
  }
  return {};
}

Result<void> Shapes::check_fields(const Node& node, Value fields) const {
  for (const Node& member : node.members()) {
    const Value* field = member.key() == "$doc" ? nullptr : fields.find(member.key());
    if (field == nullptr) {
      std::vector<std::string_view> known;
      for (const Member& candidate : fields.members()) known.push_back(candidate.key);
      return fail(member.key_where(),
                  fmt::format("unknown field \"{}\" in {}{}", member.key(), name_of(node),
                              did_you_mean(member.key(), known)));
    }
    if (member) USHER_CHECK(check(member, trim(type_of(*field), "!")));
  }
  for (const auto& [name, field] : fields.members()) {
    if (name != "$doc" && type_of(field).ends_with('!') && node.value()[name].is_null()) {
      return fail(node.where(), fmt::format("{} needs the field \"{}\"", name_of(node), name));
    }
  }
  return {};
}

}  // namespace usher
