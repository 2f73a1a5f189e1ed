// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <hmr/hmr.hpp>

void run(const hmr::Dataset<int>& numbers) {
  // CHECK-DAG: error: {{.*}}map: the twin must take a record and the arguments
  numbers.map(hmr::kernel<"k.cu", "k">([](int x) { return x; }, 2)).collect();
  // CHECK-DAG: error: {{.*}}reduce: the twin must take two records and the arguments
  numbers.reduce(0, hmr::kernel<"k.cu", "k">([](int x) { return x; }));
  // CHECK-DAG: error: {{.*}}an argument must be a number or a std::vector of numbers
  (void)hmr::kernel<"k.cu", "k">([](int x, hmr::Str) { return x; }, hmr::Str("text"));
}
