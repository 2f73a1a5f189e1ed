// The life cycle of a process in its job. It joins with the first Context and leaves at exit.
#pragma once

namespace hmr::detail {

// True on rank 0, and before the first Context.
bool prints_for_the_job();

// Aborts the job for an exception that only this rank knows of, in the middle of a collective. It
// must be called in a catch block.
[[noreturn]] void abandon_job();

}  // namespace hmr::detail
