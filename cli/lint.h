#pragma once
#include "cli/command.h"

namespace usher::cli {

Command lint_command();

}  // namespace usher::cli
