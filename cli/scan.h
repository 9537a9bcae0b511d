#pragma once
#include "cli/command.h"

namespace usher::cli {

Command scan_command();

}  // namespace usher::cli
