#include "engine/kube/selector.h"

#include "engine/kube/names.h"
#include "engine/kube/scan.h"
#include "engine/kube/wildcard.h"
#include "engine/value/text.h"

namespace usher::kube {
namespace {

void skip_spaces(std::string_view& text) {
  take_while(text, [](char c) { return c == ' ' || c == '\t'; });
}

std::string take_word(std::string_view& text) {
  skip_spaces(text);
  std::string word(
      take_while(text, [](char c) { return !contains(" \t,=!()", std::string_view(&c, 1)); }));
  skip_spaces(text);
  return word;
}

}  // namespace

Result<void> LabelSelector::add(Requirement requirement) {
  const auto& [key, op, values] = requirement;
  if (op != Operator::kWildcard) {
    if (!is_label_key(key)) return fail("\"" + key + "\" is not a valid label key");
    for (const std::string& value : values) {
      if (!is_label_value(value)) return fail("\"" + value + "\" is not a valid label value");
    }
    const bool takes_values = op == Operator::kIn || op == Operator::kNotIn;
    if (takes_values && values.empty()) return fail("In and NotIn need values, for key " + key);
    if (!takes_values && !values.empty())
      return fail("Exists and DoesNotExist take no values, for key " + key);
  }
  requirements_.push_back(std::move(requirement));
  return {};
}

Result<LabelSelector> LabelSelector::from_value(Value selector) {
  if (!selector.is_null() && !selector.is_object())
    return fail("a label selector must be an object");
  const Value labels = selector["matchLabels"];
  const Value expressions = selector["matchExpressions"];
  if (!labels.is_null() && !labels.is_object()) return fail("matchLabels must be an object");
  if (!expressions.is_null() && !expressions.is_array())
    return fail("matchExpressions must be a list");

  LabelSelector out;
  for (const auto& [key, value] : labels.members()) {
    if (!value.is_string() && !value.is_null())
      return fail("the value of label " + std::string(key) + " must be a string");
    const bool wild = has_wildcard(key) || has_wildcard(value.as_string());
    USHER_CHECK(out.add({std::string(key),
                         wild ? Operator::kWildcard : Operator::kIn,
                         {std::string(value.as_string())}}));
  }
  for (const Value expression : expressions.items()) {
    Requirement requirement{std::string(expression["key"].as_string()), Operator::kIn, {}};
    const std::string op(expression["operator"].as_string());
    if (op == "NotIn") {
      requirement.op = Operator::kNotIn;
    } else if (op == "Exists") {
      requirement.op = Operator::kExists;
    } else if (op == "DoesNotExist") {
      requirement.op = Operator::kDoesNotExist;
    } else if (op != "In") {
      return fail("\"" + op + "\" is not a valid label selector operator");
    }
    for (const Value value : expression["values"].items()) {
      if (!value.is_string())
        return fail("the values of label " + requirement.key + " must be strings");
      requirement.values.emplace_back(value.as_string());
    }
    USHER_CHECK(out.add(std::move(requirement)));
  }
  return out;
}

Result<LabelSelector> LabelSelector::parse(std::string_view text) {
  LabelSelector out;
  std::string_view rest = trim(text);
  if (rest.empty()) return out;
  const auto malformed = [&] {
    return fail("malformed label selector \"" + std::string(text) + "\"");
  };
  do {
    skip_spaces(rest);
    const bool absent = take(rest, '!');
    Requirement requirement{take_word(rest), Operator::kIn, {}};
    if (absent || rest.empty() || rest.front() == ',') {
      requirement.op = absent ? Operator::kDoesNotExist : Operator::kExists;
    } else if (rest.starts_with('=') || rest.starts_with("!=")) {
      if (rest.front() == '!') requirement.op = Operator::kNotIn;
      rest.remove_prefix(1);
      take(rest, '=');
      requirement.values.push_back(take_word(rest));
    } else {
      const std::string op = take_word(rest);
      if ((op != "in" && op != "notin") || !take(rest, '(')) return malformed();
      if (op == "notin") requirement.op = Operator::kNotIn;
      do {
        requirement.values.push_back(take_word(rest));
      } while (take(rest, ','));
      if (!take(rest, ')')) return malformed();
      skip_spaces(rest);
    }
    USHER_CHECK(out.add(std::move(requirement)));
  } while (take(rest, ','));
  if (!rest.empty()) return malformed();
  return out;
}

bool LabelSelector::matches(Value labels, Arena* meter) const {
  const auto met = [&](const Requirement& wanted) {
    if (wanted.op == Operator::kWildcard) {
      const auto members = labels.members();
      return std::any_of(members.begin(), members.end(), [&](const Member& label) {
        return wildcard_match(wanted.key, label.key, meter) &&
               wildcard_match(wanted.values[0], label.value.as_string(), meter);
      });
    }
    if (meter != nullptr) meter->charge(1 + (labels.size() + wanted.values.size()) / 8);
    const Value* label = labels.find(wanted.key);
    if (wanted.values.empty()) return (label != nullptr) == (wanted.op == Operator::kExists);
    const bool listed = label != nullptr && std::find(wanted.values.begin(), wanted.values.end(),
                                                      label->as_string()) != wanted.values.end();
    return listed == (wanted.op == Operator::kIn);
  };
  return std::all_of(requirements_.begin(), requirements_.end(), met);
}

std::string LabelSelector::to_string() const {
  std::vector<std::string> parts;
  for (const auto& [key, op, values] : requirements_) {
    if (op == Operator::kWildcard) continue;
    if (values.empty()) {
      parts.push_back(op == Operator::kExists ? key : "!" + key);
    } else if (values.size() == 1) {
      parts.push_back(key + (op == Operator::kIn ? "=" : "!=") + values[0]);
    } else {
      parts.push_back(key + (op == Operator::kIn ? " in (" : " notin (") + join(values, ",") + ")");
    }
  }
  return join(parts, ",");
}

}  // namespace usher::kube
