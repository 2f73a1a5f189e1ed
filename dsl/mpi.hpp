// HMR, for a program that uses MPI itself and gives HMR a communicator.
#pragma once

#include <mpi.h>

// IWYU pragma: begin_exports
#include <hmr/hmr.hpp>
// IWYU pragma: end_exports

namespace hmr {

// Collective. Returns a Context whose ranks are those of `communicator`. It uses a duplicate of
// that, and neither starts nor ends MPI. Its destructor is collective too.
[[nodiscard]] inline Context make_context(MPI_Comm communicator, const Config& config = {}) {
  return Context(detail::start_guest_engine(static_cast<const void*>(&communicator), config));
}

}  // namespace hmr
