// The functions that PTX declares and the driver supplies: those behind assert and printf.
#pragma once

#include "machine/program.hpp"

namespace hmr::emulator {

// Null unless there is one of that name and signature. Its immediate is the index of its CallSite.
Handler builtin(std::string_view name, const Signature& signature);

}  // namespace hmr::emulator
