#pragma once
#include "cli/command.h"

namespace usher::cli {

Command serve_command();

}  // namespace usher::cli
