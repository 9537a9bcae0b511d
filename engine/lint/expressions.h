#pragma once
#include <map>
#include <optional>
#include <string>

#include "engine/lint/report.h"
#include "engine/lint/type.h"

// Follows the paths of JMESPath expressions through the types of what they read.
namespace usher::lint {

// The variables in reach. One that is not listed has an unknown type. The type of the request's
// object, old or new, is under "request.object".
using Variables = std::map<std::string, Type, std::less<>>;

// A field that holds an expression without braces. It applies to `input`, or else to the variables.
// Returns the type of its value.
Type check_expression(const Node& field, const Variables& variables, Report& report,
                      const std::optional<Type>& input = std::nullopt);

// Every {{ }} in the strings and keys of `node`. Returns its type, where it is one {{ }} alone.
Type check_templates(const Node& node, const Variables& variables, Report& report);

}  // namespace usher::lint
