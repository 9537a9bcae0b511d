#pragma once
#include "cli/command.h"

namespace usher::cli {

Command test_command();

}  // namespace usher::cli
