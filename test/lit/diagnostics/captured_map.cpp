// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <map>

#include <hmr/hmr.hpp>

long run(const hmr::Context& cx, const std::map<long, long>& table) {
  // CHECK: [[#@LINE+1]]:{{.*}} error: {{.*}} capture 'table', which is a std::map: {{.*}} sorted std::vector
  return cx.range(0, 9).filter([&] HMR_FN(long) { return table.empty(); }).count();
}
