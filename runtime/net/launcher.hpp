// What a launcher's variables say about this process. Some launchers start several tasks without
// giving MPI a way to connect them. Each would then do the whole job, and write the same output.
#pragma once

#include <optional>
#include <string>

namespace hmr::detail {

// Whether the variables show a launcher that speaks Open MPI's protocol, PMI or PMIx.
bool has_process_manager();

// If the variables show that other tasks may have been started beside this one, returns the error
// for a process in which MPI sees no other rank. The message says how to launch the job.
std::optional<std::string> unconnected_tasks_error();

// Whether HMR_STANDALONE=1 makes each task a job of its own.
bool is_standalone();

}  // namespace hmr::detail
