// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <hmr/hmr.hpp>

struct Base {
  long id;
};

// CHECK: virtual_base.cpp:[[#@LINE+1]]:{{.*}} error: a record cannot hold 'Row', which has the virtual base 'Base': {{.*}} derive from it plainly
struct Row : virtual Base {};

long run(const hmr::Context& cx, const std::vector<Row>& all) {
  // CHECK: virtual_base.cpp:[[#@LINE+1]]:{{.*}} note: the record is stored here
  return cx.parallelize(all).count();
}
