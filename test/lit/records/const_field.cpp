// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <hmr/hmr.hpp>

struct Row {
  // CHECK: const_field.cpp:[[#@LINE+1]]:{{.*}} error: a record cannot hold 'Row.id', which is const: {{.*}} drop the const
  const long id = 0;
};

void run(const hmr::Context& cx) {
  cx.range(0, 9)
      .map([] HMR_FN(long i) { return std::pair(Row{i}, Row{i}); })
      // CHECK: const_field.cpp:[[#@LINE+1]]:{{.*}} note: the record is stored here
      .reduce_by_key([] HMR_FN(Row a, Row /*b*/) { return a; })
      .count();
}
