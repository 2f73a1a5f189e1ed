// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <hmr/hmr.hpp>

struct __attribute__((packed)) Row {
  char kind;
  // CHECK: packed.cpp:[[#@LINE+1]]:{{.*}} error: a record cannot hold 'Row.size', which is packed
  long size;
};

long run(const hmr::Context& cx, const std::vector<Row>& all) {
  // CHECK: packed.cpp:[[#@LINE+1]]:{{.*}} note: the record is stored here
  return cx.parallelize(all).count();
}
