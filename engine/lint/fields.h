#pragma once
#include <string_view>

#include "engine/lint/report.h"
#include "engine/lint/type.h"

// What patterns, patches and expressions all say about a field.
namespace usher::lint {

// Reports that `owner`, which is a struct, has no field `name`, and what may have been meant.
// `effect` ends the sentence, as in "so this is never checked".
void report_unknown_field(const Type& owner, std::string_view name, const Span& where,
                          std::string_view effect, Report& report);

// Reports a boolean spelled as `Off`, `no` or the like, unless `type` is known to be one.
void check_odd_boolean(const Node& scalar, const Type& type, Report& report);

// Reports a boolean or a number where `type` is text.
void report_unquoted(const Node& scalar, const Type& type, Report& report);

}  // namespace usher::lint
