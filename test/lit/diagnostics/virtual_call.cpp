// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <hmr/hmr.hpp>

struct Shape {
  virtual ~Shape() = default;
  [[nodiscard]] virtual long sides() const { return 0; }
};

long run(const hmr::Context& cx) {
  // CHECK: virtual_call.cpp:[[#@LINE+1]]:68: error: an HMR_FN lambda cannot call the virtual function 'Shape::sides': use a template
  return cx.range(0, 9).map([] HMR_FN(long i) { return i + Shape().sides(); }).count();
}
