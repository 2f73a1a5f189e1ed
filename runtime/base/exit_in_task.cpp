#include "base/exit_in_task.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <mutex>

#include "base/fault.hpp"
#include "base/temp_path.hpp"

namespace hmr::detail {
namespace {

[[noreturn]] void end_after_exit(int status, void* place) {
  static std::mutex first_caller;  // never unlocked, so that other tasks which exit wait here
  first_caller.lock();
  std::cout.flush();
  std::fflush(nullptr);
  print_error(fmt::format("exit({}) was called in {}", status, static_cast<const char*>(place)));
  remove_temp_paths();
  std::_Exit((status & 0xff) == 0 ? EXIT_FAILURE : status);
}

// std::exit first destroys the calling thread's thread-locals, and then runs the handlers, the
// latest first. So a handler that this destructor registers runs before all others, and is told the
// status.
struct ExitWatch {
  const char* const* place;
  pid_t process = getpid();  // a child that a task has forked exits as usual

  ~ExitWatch() {
    if (*place != nullptr && process == getpid())
      on_exit(end_after_exit, const_cast<char*>(*place));
  }
};

}  // namespace

void watch_for_exit(const char* const* place) { static thread_local const ExitWatch watch{place}; }

}  // namespace hmr::detail
