#pragma once
#include "cli/command.h"

namespace usher::cli {

Command jp_command();

}  // namespace usher::cli
