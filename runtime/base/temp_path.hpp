// Removes temporary files if a signal ends the job.
#pragma once

#include <string>

namespace hmr::detail {

// From now on SIGINT, SIGTERM, SIGHUP and SIGPIPE remove the temporary paths, and then end the
// process as usual. A signal that the program handles or ignores is left alone.
void clean_up_on_signals();

// For a process that is about to end without unwinding. A signal handler may call it.
void remove_temp_paths();

// Ends the process as a write to a closed pipe does, even if that signal is ignored.
[[noreturn]] void end_for_closed_pipe();

// Marks a file or a whole folder as temporary for as long as this object lives. The path need not
// exist yet. Every rank should mark a shared path, since a launcher may kill the other ranks before
// their handlers finish once one has ended.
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
