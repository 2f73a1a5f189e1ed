// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <hmr/hmr.hpp>

class Job {
 public:
  [[nodiscard]] long run(const hmr::Context& cx) const {
    return cx.range(0, 9).map([this] HMR_FN(long i) { return weight(i); }).sum();
  }

 private:
  // CHECK: pointer_through_method.cpp:[[#@LINE+1]]:{{.*}} error: an HMR_FN lambda cannot capture 'this->weights_', which is a pointer
  [[nodiscard]] long weight(long i) const { return weights_[i]; }

  const long* weights_ = nullptr;
};
