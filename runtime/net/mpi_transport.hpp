// Everything in HMR that calls MPI.
#pragma once

#include <memory>

#include "net/transport.hpp"

namespace hmr::detail {

// Whether a launcher started this process, or the program has started MPI itself.
bool is_mpi_job();

// Starts MPI unless the program has. Throws if MPI does not connect the launcher's tasks. Only a
// heartbeat needs MPI_THREAD_MULTIPLE, so that is requested only if `is_watched`.
std::unique_ptr<Transport> start_mpi(bool is_watched);

// Collective. Connects the ranks of a communicator of the program's, given as the address of an
// MPI_Comm.
std::unique_ptr<Transport> join_mpi(const void* communicator);

// False once the program has finalized MPI.
bool is_mpi_running();
// Finalizes MPI if start_mpi started it. Collective.
void finish_mpi();
// Ends every rank with status 1.
[[noreturn]] void abort_mpi();

}  // namespace hmr::detail
