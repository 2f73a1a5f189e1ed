// Files that a job would leave behind if a signal ended it.
#pragma once

#include <string>

namespace hmr::detail {

// From now on SIGINT, SIGTERM, SIGHUP and SIGPIPE remove the leftovers, and then end the process as
// they would have. One that the program handles or ignores is left to it.
void tidy_up_on_signals();

// For a process that is about to end without unwinding. A signal handler may call it.
void remove_temp_paths();

// Ends the process as a write to a closed pipe does, even if that signal is ignored.
[[noreturn]] void end_for_closed_pipe();

// A file, or a folder with all that is in it, for as long as this lives. It need not be there yet.
// Every rank that knows of a shared one should hold it: once one rank has ended, a launcher may
// kill the others before their handlers are done.
class TempPath {
 public:
  explicit TempPath(const std::string& path);
  TempPath(const TempPath&) = delete;
  TempPath& operator=(const TempPath&) = delete;
  ~TempPath();

  struct Entry;

 private:
  Entry* entry_;
};

}  // namespace hmr::detail
