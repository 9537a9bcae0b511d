#pragma once
#include "cli/command.h"

namespace usher::cli {

Command explain_command();

}  // namespace usher::cli
