// This process's place in its job: joining it on the first Context, and leaving it at exit.
#pragma once

namespace hmr::detail {

// True on rank 0, and before the first Context.
bool speaks_for_the_job();

// For a failure that only this rank knows of, in the middle of a collective. Call in a handler.
[[noreturn]] void abandon_job();

}  // namespace hmr::detail
