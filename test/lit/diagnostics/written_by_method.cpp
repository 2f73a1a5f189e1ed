// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <hmr/hmr.hpp>

class Job {
 public:
  long run(const hmr::Context& cx) {
    // CHECK: written_by_method.cpp:[[#@LINE+1]]:{{.*}} error: an HMR_FN lambda cannot write to its capture '*this'
    return cx.range(0, 9).map([this] HMR_FN(long i) { return note(i); }).sum();
  }

 private:
  // CHECK: written_by_method.cpp:[[#@LINE+1]]:{{.*}} note: it is written here
  long note(long i) { return last_ = i; }

  long last_ = 0;
};
