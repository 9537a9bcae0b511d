#pragma once
#include "engine/lint/report.h"

namespace usher::lint {

// Takes out the findings that the document's author has silenced, in either of two ways:
//
//   # usher-lint: ignore CODE, CODE     on its own line, or else the next, and what is nested there
//   usher/lint-ignore: CODE, CODE:RULE  an annotation, which also reaches a cluster
//
// A code that does not exist becomes a finding.
void apply_silences(const Node& document, Report& report);

}  // namespace usher::lint
