// std::exit destroys the program's static objects, and those of its libraries, while the other
// workers still use them. So a task that calls it ends the process at once instead.
#pragma once

namespace hmr::detail {

// From now on, if this thread calls std::exit while `*place` is not null, the process prints a
// message, flushes its streams, removes its temporary files and ends with the given status. A
// status of 0 becomes 1, since the job has not finished. `place` must be a thread-local of this
// thread.
void watch_for_exit(const char* const* place);

}  // namespace hmr::detail
