#pragma once
#include <string>
#include <string_view>
#include <utility>

#include <fmt/core.h>

#include "engine/value/json.h"
#include "engine/value/yaml.h"

namespace usher::testing {

// Each value with its type and places. An empty block scalar has no place of its own.
inline void describe_placed(const Node& node, std::string& out) {
  const Value value = node.value();
  out += fmt::format("{} {} {} {} {}\n", node.path(), static_cast<int>(value.type()),
                     value.is_scalar() ? to_json(value) : "",
                     value == Value::string("") ? "" : to_string(node.where()),
                     node.key().empty() ? "" : to_string(node.key_where()));
  for (const Node& item : node.items()) describe_placed(item, out);
  for (const Node& member : node.members()) describe_placed(member, out);
}

// What parse_yaml makes of `text` as it is, and when a comment that is not ASCII leaves all of it
// to libyaml. The two must be equal.
inline std::pair<std::string, std::string> both_readings(std::string_view text,
                                                         YamlOptions options = {}) {
  const auto read = [&](std::string_view comment) {
    const auto documents = parse_yaml(fmt::format("{}\n{}", comment, text), "f", options);
    std::string out = documents ? "" : to_string(documents.error());
    for (const Node& document : documents.value_or(std::vector<Node>()))
      describe_placed(document, out);
    return out;
  };
  return {read("# e"), read("# é")};
}

}  // namespace usher::testing
