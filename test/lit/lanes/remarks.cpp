// RUN: hmrc --gpu=none --remarks --emit-dir %t.dir %s 2>&1 | FileCheck %s
// RUN: hmrc --gpu=none --emit-dir %t.dir %s 2>&1 | count 0
// RUN: FileCheck %s --check-prefix=CODE < %t.dir/remarks.host.cpp
// RUN: hmrc --gpu=none --vectorize=never --emit-dir %t.dir %s
// RUN: not grep "^[^/]*hmr_lane" %t.dir/remarks.host.cpp
// RUN: not hmrc --vectorize=yes %s 2>&1 | FileCheck %s --check-prefix=FLAG
// FLAG: --vectorize=yes is not valid: give auto, always or never
#include <cmath>
#include <vector>

#include <hmr/hmr.hpp>

using Row = hmr::Span<float>;

template <class T>
void halve(const hmr::Dataset<long>& numbers) {
  // CHECK-DAG: remarks.cpp:[[#@LINE+1]]:{{.*}} not vectorized across records: its instantiations differ
  numbers.map([] HMR_FN(long n) { T x = n; while (x > 1) x /= 2; return x; }).count();
}

int main() {
  const hmr::Context cx;
  const auto numbers = cx.range(0, 9);
  const auto rows = cx.read_table<float>("rows");
  const std::vector<float> table(9);
  halve<float>(numbers);
  halve<double>(numbers);

  // The counters are the same for all lanes, the centres are read once for all, and the `if` is no
  // branch.
  // CODE: int hmr_axis_[[#]] = 0;
  // CODE: float hmr_[[#]] = float(table[hmr_[[#]]]);
  // CODE-NEXT: int hmr_[[#]] = hmr_axis
  // CODE-NOT: hmr_active.any()
  // CODE: hmr_best_[[#]][hmr_lane] = ::hmr::detail::pick(
  // CHECK-DAG: remarks.cpp:[[#@LINE+1]]:{{.*}} remark: vectorized: 32 records at a time
  rows.map([&] HMR_FN(Row row) {
        int best = 0;
        float most = 0;
        for (int centre = 0; centre < std::ssize(table); centre += 3) {
          float product = 0;
          for (int axis = 0; axis < 3; ++axis) product += row[axis] * table[centre + axis];
          if (product > most) most = product, best = centre;
        }
        return best;
      })
      .count();

  // CHECK-DAG: remarks.cpp:[[#@LINE+1]]:{{.*}} it has no loop of its own
  numbers.map([] HMR_FN(long n) { return n + 1; }).count();
  // CHECK-DAG: remarks.cpp:[[#@LINE+1]]:{{.*}} short enough for the host compiler to unroll
  numbers.map([] HMR_FN(long n) { for (int i = 0; i < 3; ++i) n *= n; return n; }).count();
  // CHECK-DAG: remarks.cpp:[[#@LINE+1]]:{{.*}} it goes through a row only once
  rows.map([] HMR_FN(Row row) { float sum = 0; for (float x : row) sum += x; return sum; }).count();
  // CHECK-DAG: remarks.cpp:[[#@LINE+1]]:{{.*}} hmr::dot or its like, which has SIMD code of its own
  rows.map([&] HMR_FN(Row row) { return hmr::dot(row, table); }).count();
  // CHECK-DAG: remarks.cpp:[[#@LINE+1]]:{{.*}} in its inner loop it divides integers
  numbers.map([] HMR_FN(long n) { long d = 2; while (n % d > 0) ++d; return d; }).count();
  // CHECK-DAG: remarks.cpp:[[#@LINE+1]]:{{.*}} in its inner loop it calls log,
  numbers.map([] HMR_FN(double x) { while (x > 1) x = std::log(x); return x; }).count();
  // CHECK-DAG: remarks.cpp:[[#@LINE+1]]:{{.*}} an index that differs from record to record
  numbers.map([&] HMR_FN(long n) { while (n > 0) n = long(table[n]); return n; }).count();
  // CHECK-DAG: remarks.cpp:[[#@LINE+1]]:{{.*}} the record's text, whose lengths differ
  cx.read_lines("a").map([] HMR_FN(hmr::Str s) { int n = 0; for (char c : s) n += c; return n; }).count();
  // CHECK-DAG: remarks.cpp:[[#@LINE+2]]:{{.*}} it emits or adds within a loop
  // CHECK-DAG: remarks.cpp:[[#@LINE+3]]:{{.*}} note: here
  numbers.flat_map<long>([] HMR_FN(long n, auto& emit) {
           while (n-- > 0)
             emit(n);
         })
      .count();
}
