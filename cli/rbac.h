#pragma once
#include "cli/command.h"

namespace usher::cli {

Command rbac_command();

}  // namespace usher::cli
