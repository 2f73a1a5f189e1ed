// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <cstdio>

#include <hmr/hmr.hpp>

long run(const hmr::Context& cx) {
  const struct {
    int level;
    FILE* f;
  } cfg{1, stdout};
  // CHECK: [[#@LINE+2]]:{{.*}} error: an HMR_FN lambda cannot capture 'cfg.f', which is a pointer: {{.*}} use a value
  // CHECK: [[#@LINE-3]]:{{.*}} note: declared here
  return cx.range(0, 9).map([cfg] HMR_FN(long i) { return i + cfg.level; }).sum();
}
