#include "engine/lint/type.h"

#include <algorithm>
#include <deque>
#include <set>

#include <fmt/core.h>

#include "engine/lint/report.h"
#include "engine/value/text.h"

namespace usher::lint {
namespace {

using kube::Schema;
using Sort = Type::Sort;

const Schema* field_of(const Schema& schema, std::string_view name) {
  if (schema.type == Sort::kAny) return &schema;
  const Schema* field = schema.field(name);
  return field == nullptr && schema.type == Sort::kStruct ? schema.element : field;
}

// Any other resource has a prefix, or is a size of huge page.
constexpr std::string_view kPlainResources[] = {"cpu", "memory", "ephemeral-storage", "storage"};

bool holds_resources(const Type::Option& option, std::string_view path) {
  return option.builtin && option.schema->type == Sort::kMap &&
         (path.ends_with("resources.limits") || path.ends_with("resources.requests"));
}

bool is_resource_name(std::string_view name) {
  return std::ranges::count(kPlainResources, name) > 0 || contains(name, "/") ||
         name.starts_with("hugepages-");
}

void add_once(std::vector<std::string>& names, std::string_view name) {
  if (!name.empty() && std::ranges::count(names, name) == 0) names.emplace_back(name);
}

}  // namespace

Type::Type(std::vector<Option> options, std::string path)
    : options_(std::move(options)), path_(std::move(path)) {
  const auto is_any = [](const Option& option) { return option.schema->type == Sort::kAny; };
  if (std::ranges::all_of(options_, is_any)) options_.clear();
}

Type Type::either(const Type& a, const Type& b) {
  if (!a.known() || !b.known() || a.lists_ != b.lists_) return {};
  Type both = a;
  for (const Option& option : b.options_) {
    const auto is_same = [&](const Option& other) {
      return other.schema == option.schema && other.kind == option.kind;
    };
    if (std::ranges::none_of(both.options_, is_same)) both.options_.push_back(option);
  }
  return both;
}

bool Type::is(std::initializer_list<Sort> sorts) const {
  return known() && std::ranges::all_of(options_, [&](const Option& option) {
           return std::ranges::count(sorts, lists_ > 0 ? Sort::kList : option.schema->type) > 0;
         });
}

bool Type::is_scalar() const {
  return is({Sort::kString, Sort::kInteger, Sort::kNumber, Sort::kBoolean, Sort::kIntOrString});
}

std::optional<Type> Type::field(std::string_view name) const {
  if (!known()) return Type();
  std::vector<Option> found;
  for (const Option& option : options_) {
    if (holds_resources(option, path_) && !is_resource_name(name)) continue;
    if (const Schema* schema = lists_ > 0 ? nullptr : field_of(*option.schema, name)) {
      found.push_back({schema, option.kind, option.builtin});
    }
  }
  if (found.empty()) return std::nullopt;
  return Type(std::move(found), fmt::format("{}{}{}", path_, path_.empty() ? "" : ".", name));
}

Type Type::element() const {
  if (lists_ > 0) {
    Type inner = *this;
    --inner.lists_;
    return inner;
  }
  std::vector<Option> found;
  for (const auto& [schema, kind, builtin] : options_) {
    if (schema->type != Sort::kList && schema->type != Sort::kMap) return {};
    found.push_back({schema->element, kind, builtin});
  }
  return Type(std::move(found), path_ + (is_list() ? "[]" : ".*"));
}

Type Type::list() const {
  Type outer = *this;
  if (known()) ++outer.lists_;
  return outer;
}

std::vector<std::string> Type::kinds() const {
  std::vector<std::string> names;
  for (const Option& option : options_) add_once(names, option.kind);
  return names;
}

std::vector<std::string> Type::kinds_without(std::string_view name) const {
  std::vector<std::string> names = kinds();
  for (const Option& option : options_) {
    if (field_of(*option.schema, name) != nullptr) std::erase(names, option.kind);
  }
  return names;
}

std::vector<std::string_view> Type::field_names() const {
  std::vector<std::string_view> names;
  for (const Option& option : options_) {
    for (const Schema::Field& field : option.schema->fields) names.push_back(field.name);
    if (holds_resources(option, path_))
      std::ranges::copy(kPlainResources, std::back_inserter(names));
  }
  return names;
}

std::string Type::search(std::string_view name) const {
  std::deque<std::pair<const Schema*, std::string>> waiting;
  std::set<const Schema*> seen;
  for (const Option& option : options_) waiting.emplace_back(option.schema, "");
  for (; !waiting.empty(); waiting.pop_front()) {
    const auto& [schema, path] = waiting.front();
    if (!seen.insert(schema).second) continue;
    for (const auto& [key, below] : schema->fields) {
      std::string longer = fmt::format("{}{}{}", path, path.empty() ? "" : ".", key);
      if (key == name) return longer;
      const bool list = below->type == Sort::kList;
      waiting.emplace_back(list ? below->element : below, list ? longer + "[]" : longer);
    }
  }
  return {};
}

std::string_view Type::noun() const {
  if (is_list()) return "a list";
  if (is_object()) return "a map";
  if (is({Sort::kString})) return "text";
  if (is({Sort::kBoolean})) return "true or false";
  return is({Sort::kInteger, Sort::kNumber}) ? "a number" : "a single value";
}

std::string Type::name() const {
  constexpr std::size_t kMostNamed = 3;
  std::vector<std::string> names = kinds();
  if (names.size() > kMostNamed) {
    names.resize(kMostNamed - 1);
    names.emplace_back("the other kinds");
  }
  if (names.empty()) return path_.empty() ? "the object" : path_;
  return path_.empty() ? in_words(names) : fmt::format("{} of {}", path_, in_words(names));
}

}  // namespace usher::lint
