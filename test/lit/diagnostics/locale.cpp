// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <cctype>

#include <hmr/hmr.hpp>

long run(const hmr::Context& cx) {
  // CHECK: locale.cpp:[[#@LINE+1]]:56: error: an HMR_FN lambda cannot call 'tolower', which depends on the locale: compare the bytes
  return cx.range(0, 9).map([] HMR_FN(long i) { return std::tolower(static_cast<int>(i)); }).count();
}
