// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <hmr/hmr.hpp>

struct Row {
  // CHECK: collected_field.cpp:[[#@LINE+1]]:{{.*}} error: a record cannot hold 'Row.ids', which is the result of collect: use a std::vector
  hmr::Collected<long> ids;
};

long run(const hmr::Context& cx, const std::vector<Row>& all) {
  // CHECK: collected_field.cpp:[[#@LINE+1]]:{{.*}} note: the record is stored here
  return cx.parallelize(all).count();
}
