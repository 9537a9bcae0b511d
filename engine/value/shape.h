#pragma once
#include <string_view>

#include "engine/value/diagnostic.h"
#include "engine/value/node.h"

namespace usher {

// The fields and types of a family of documents, read from one of schemas/shapes/*.yaml. Code that
// has checked a document may read it without checking types again. Immutable.
//
// The file maps each shape's name to its fields, and each field to "TYPE description":
//
//   Rule:
//     name: string! Names the rule in results.
//     context: list<ContextEntry> Values that the rule can read.
//
// TYPE is string, bool, int, object (with any fields), any, a shape's name, list<TYPE>, map<TYPE>,
// enum(A,B), or TYPE|TYPE where the value's own type decides. A final ! makes the field required.
// A field that is null counts as absent. "$doc" describes the shape itself.
class Shapes {
 public:
  // `text` is part of the program, so a fault in it aborts.
  explicit Shapes(std::string_view text);

  // Finds the first unknown field, missing field or wrong type, and suggests what was meant.
  [[nodiscard]] Result<void> check(const Node& node, std::string_view type) const;

 private:
  Result<void> check_fields(const Node& node, Value fields) const;

  Document shapes_;
};

}  // namespace usher
