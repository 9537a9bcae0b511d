#pragma once
#include "cli/command.h"

namespace usher::cli {

Command impact_command();

}  // namespace usher::cli
