// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <hmr/hmr.hpp>

struct Settings {
  static inline long scale = 2;
};

long run(const hmr::Context& cx) {
  // CHECK: static_member.cpp:[[#@LINE+1]]:60: error: an HMR_FN lambda cannot use the mutable static 'Settings::scale', since each rank and device would have its own: make it constexpr
  return cx.range(0, 9).map([] HMR_FN(long i) { return i * Settings::scale; }).count();
}
