// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <hmr/hmr.hpp>

union Number {
  long whole;
  double real;
};

struct Row {
  // CHECK: union.cpp:[[#@LINE+1]]:{{.*}} error: a record cannot hold 'Row.number', which is a union: {{.*}} std::variant
  Number number;
};

long run(const hmr::Context& cx, const std::vector<Row>& all) {
  // CHECK: union.cpp:[[#@LINE+1]]:{{.*}} note: the record is stored here
  return cx.parallelize(all).count();
}
