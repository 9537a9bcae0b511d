#pragma once
#include "cli/command.h"

namespace usher::cli {

Command apply_command();

}  // namespace usher::cli
