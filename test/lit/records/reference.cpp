// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <hmr/hmr.hpp>

struct Row {
  // CHECK: reference.cpp:[[#@LINE+1]]:{{.*}} error: a record cannot hold 'Row.total', which is a reference
  long& total;
};

long run(const hmr::Context& cx, const std::vector<Row>& all) {
  // CHECK: reference.cpp:[[#@LINE+1]]:{{.*}} note: the record is stored here
  return cx.parallelize(all).count();
}
