// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <set>

#include <hmr/hmr.hpp>

struct Row {
  // CHECK: comparator_with_state.cpp:[[#@LINE+1]]:{{.*}} error: a record cannot hold 'Row.ids', which is a std::set whose 'bool (*)(int, int)' has a state
  std::set<int, bool (*)(int, int)> ids;
};

long run(const hmr::Context& cx, const std::vector<Row>& all) {
  // CHECK: comparator_with_state.cpp:[[#@LINE+1]]:{{.*}} note: the record is stored here
  return cx.parallelize(all).count();
}
