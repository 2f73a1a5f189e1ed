// The flags under which Clang reads a source as the host compiler will.
#pragma once

#include "driver/host_compiler.hpp"
#include "driver/options.hpp"

namespace hmrc {

// The dialect, the macros that flags define, and the warnings.
Arguments language_flags(const Options& options, const HostCompiler& host);

// The host compiler's system folders, with Clang's own headers in place of its built-in ones.
Arguments system_folder_flags(const HostCompiler& host);

}  // namespace hmrc
