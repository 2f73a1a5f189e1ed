// Each mistake gets one error, with the user's line, and the chain after it adds none.
// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <hmr/hmr.hpp>

void run(const hmr::Context& cx) {
  const auto digits = cx.range(0, 10);
  const auto pairs = digits.map([](long i) { return std::pair(i, i); });
  // CHECK: error: static assertion failed{{.*}}: map: the lambda must take one record and return a value
  // CHECK: wrong_lambdas.cpp:[[#@LINE+1]]:
  digits.map([] HMR_FN(hmr::Str text) { return text.size(); }).filter([](auto) { return true; }).sum();
  // CHECK: error: {{.*}}: map: {{.*}} not be mutable
  digits.map([n = 0] HMR_FN(long) mutable { return ++n; }).sum();
  // CHECK: error: {{.*}}: filter: the lambda must take one record and return bool
  digits.filter([](long) {}).count();
  // CHECK: error: {{.*}}: flat_map: the lambda must take (record, auto& emit)
  digits.flat_map<long>([](long i) { return i; }).count();
  // CHECK: error: {{.*}}: flat_map: name what is emitted
  digits.flat_map([](long i, auto& emit) { emit(i); }).count();
  // CHECK: error: {{.*}}: reduce_by_key: the records must be std::pair<Key, Value>
  digits.reduce_by_key([](long a, long b) { return a + b; }).count();
  // CHECK: error: {{.*}}: reduce_by_key: the lambda must take two values and return one
  pairs.reduce_by_key([](long a) { return a; }).sort_by_key().write_tsv("-");
  // CHECK: error: {{.*}}: reduce: the lambda must take two records and return one
  digits.reduce(0, [](long, long) {});
  // CHECK: error: {{.*}}: accumulate: the lambda must take (record, auto& acc)
  digits.accumulate<double>(1, [](long i) { return i; });
  // CHECK: error: {{.*}}: sum: the records must be numbers
  pairs.sum();
}
