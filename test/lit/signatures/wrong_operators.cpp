// Each mistake gets one error, and the chain after it adds none.
// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <hmr/hmr.hpp>

void run(const hmr::Context& cx) {
  const auto digits = cx.range(0, 10);
  const auto pairs = digits.map([](long i) { return std::pair(i, i); });
  // CHECK: error: {{.*}}: this operator needs records that are std::pair<Key, Value>
  digits.count_by_key().values().sort().count();
  // CHECK: error: {{.*}}: both datasets must be of std::pair<Key, Value>, with the same type of key
  pairs.join(digits.key_by([](long) { return 'k'; })).map_values([](auto) { return 1; }).count();
  // CHECK: error: {{.*}}: map_groups: the lambda must take (key, auto& values)
  pairs.map_groups([](auto& values) { return values.size(); }).distinct().count();
  // CHECK: error: {{.*}}: aggregate_by_key: the lambdas must take
  pairs.aggregate_by_key(0.0, [](double) { return 0.0; }, hmr::plus).write_csv("-");
  // CHECK: error: {{.*}}: union_with: both datasets must have the same type of record
  digits.union_with(pairs).top_k(1);
  // CHECK: error: {{.*}}: window: the lambda must take (auto& window)
  digits.window(2, [](long a, long b) { return a + b; }).zip_with_index().count();
  // CHECK: error: {{.*}}: hmr::plus cannot add bools: count with an integer
  pairs.map_values([](long i) { return i > 0; }).reduce_by_key(hmr::plus).count();
  // CHECK: error: {{.*}} would be cut to an integer: write 0.0 for the initial value
  pairs.aggregate_by_key(0, [](auto sum, double x) { return sum + x; }, hmr::plus).count();
  // CHECK: error: {{.*}}: the lambda's result would be kept as a view
  cx.read_lines("-").reduce({}, [](hmr::Str a, hmr::Str) { return std::string(a); });
}
