#pragma once
#include <memory>
#include <span>

#include "engine/model/screen.h"

namespace usher::classic {

// Rules share their matches, conditions and the paths of their patterns.
std::unique_ptr<const Screen> make_screen(std::span<const Screen::Member> members);

}  // namespace usher::classic
