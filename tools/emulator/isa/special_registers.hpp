// %tid.x and its kind.
#pragma once

#include <string_view>

#include "isa/operation.hpp"

namespace hmr::emulator {

// What reads the register of that name. It has no handler if there is none.
Operation special_register(std::string_view name);

}  // namespace hmr::emulator
