// From a kernel's PTX to a Program for one device.
#pragma once

#include <memory>

#include "link/image.hpp"
#include "machine/program.hpp"

namespace hmr::emulator {

// Throws on anything that it does not know, whether or not a thread would reach it.
std::shared_ptr<const Program> translate(Image& image, const Routine& kernel);

}  // namespace hmr::emulator
