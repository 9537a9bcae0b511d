#pragma once
#include "cli/command.h"

namespace usher::cli {

Command preflight_command();

}  // namespace usher::cli
