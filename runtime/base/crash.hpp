// Prints a line on standard error that says where a fatal signal struck, and then passes the signal
// on to its previous handler.
#pragma once

#include <string>

namespace hmr::detail {

// A signal that has a handler at the first call is left to that, since it may mend the fault. This
// comes before MPI is started, whose handlers only print.
void note_programs_handlers();

// With one rank, only a crash within a CrashScope is reported. Later calls do nothing.
void report_crashes(int rank, int ranks);

// While it lives, this thread is in `place`, such as "the lambda at a.cpp:3". If the thread calls
// std::exit meanwhile, the process says where, removes its temporary files and ends at once.
class CrashScope {
 public:
  explicit CrashScope(const std::string& place);
  CrashScope(const CrashScope&) = delete;
  CrashScope& operator=(const CrashScope&) = delete;
  ~CrashScope();

 private:
  const char* outer_;
};

}  // namespace hmr::detail
