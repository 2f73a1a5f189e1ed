// Explains the crash of a host thread that uses a device pointer.
#pragma once

#include "machine/memory.hpp"

namespace hmr::emulator {

// Installs a handler for SIGSEGV, which passes every signal on to the one that was there before.
void guard_against_host_access(const Memory& memory);

}  // namespace hmr::emulator
