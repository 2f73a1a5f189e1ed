// Checks one of HMR's own invariants. What a user or the environment can cause is an hmr::Error.
#pragma once

#include <cstdio>
#include <cstdlib>

#include <hmr/abi/kernel.hpp>

namespace hmr::detail {

inline void check(bool holds, const char* invariant, SourceLine at = SourceLine::here()) {
  if (holds) [[likely]] {
    return;
  }
  std::fprintf(stderr, "hmr: internal error at %s:%d: %s\n", at.file, at.line, invariant);
  std::abort();
}

}  // namespace hmr::detail
