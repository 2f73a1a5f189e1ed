// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <hmr/hmr.hpp>

struct Point {
  long x;
};

struct Row {
  // CHECK: view_of_structs.cpp:[[#@LINE+1]]:{{.*}} error: a record cannot hold 'Row.points', which is a view of something other than numbers: use a std::vector
  hmr::Span<Point> points;
};

long run(const hmr::Context& cx, const std::vector<Row>& all) {
  // CHECK: view_of_structs.cpp:[[#@LINE+1]]:{{.*}} note: the record is stored here
  return cx.parallelize(all).count();
}
