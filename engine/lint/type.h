#pragma once
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/kube/kinds.h"

namespace usher::lint {

// What a value may be: a schema for each kind that a rule can meet. With none nothing is known, and
// nothing is reported. A struct with an `element` takes other fields than its own too. Borrows the
// schemas.
class Type {
 public:
  using Sort = kube::Schema::Type;
  struct Option {
    const kube::Schema* schema;
    std::string_view kind;  // "Pod"; empty for a wildcard
    bool builtin = false;
  };

  Type() = default;
  explicit Type(std::vector<Option> options, std::string path = {});
  // A value of either type.
  static Type either(const Type& a, const Type& b);

  bool known() const { return !options_.empty(); }
  // Whether it is known, and always of one of these sorts.
  bool is(std::initializer_list<Sort> sorts) const;
  bool is_list() const { return is({Sort::kList}); }
  bool is_object() const { return is({Sort::kStruct, Sort::kMap}); }
  bool is_scalar() const;
  const std::vector<Option>& options() const { return options_; }
  // From the object's root, as "spec.containers[].image".
  const std::string& path() const { return path_; }

  // Nothing when no option can have the field.
  std::optional<Type> field(std::string_view name) const;
  // Of a list or a map.
  Type element() const;
  // What a projection gives: a list of these.
  Type list() const;

  // The kinds that have this type, and those among them that cannot have the field.
  std::vector<std::string> kinds() const;
  std::vector<std::string> kinds_without(std::string_view name) const;
  std::vector<std::string_view> field_names() const;
  // The shortest path below this type to a field of this name; empty when there is none.
  std::string search(std::string_view name) const;
  // "a list", "text" and so on.
  std::string_view noun() const;
  // For a message: "spec.containers of Pod".
  std::string name() const;

 private:
  std::vector<Option> options_;
  int lists_ = 0;  // how many lists an expression has put around the options
  std::string path_;
};

}  // namespace usher::lint
