// Each name means on the GPU what it means on the CPU.
// RUN: %hmrc %gpu %s -o %t
// RUN: %t | FileCheck %s --match-full-lines
// RUN: %if cuda %{ env HMR_DEVICES=gpu HMR_STATS=%t.json %t | FileCheck %s --match-full-lines %}
// RUN: %if cuda %{ %ran_on_gpus %t.json %}
#include <cassert>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <numeric>
#include <vector>

#include "Inputs/print_sum.hpp"

// NOLINTBEGIN: the names and conversions that a linter warns of are the subject
long pick(int) { return 1; }
void before_the_better_overload(const hmr::Context& cx) {
  print_sum(cx, "before", [] HMR_FN(long i) { return pick(i); });
}
long pick(long) { return 2; }

struct Fixed {
  long raw;
  Fixed(double value) : raw(static_cast<long>(value * 16)) {}
};
Fixed sqrt(Fixed x) { return sqrt(x.raw / 16.0); }

template <>
struct std::numeric_limits<Fixed> {
  static Fixed max() { return 2.0; }
};

struct Grid {
  std::vector<long> cells{1, 2, 3};
  long operator()(long i) const { return cells[i % 3]; }
  long& operator()(long i) { return cells[2]; }
};

const double kHalf = 0.5;
const double kQuarter = kHalf * kHalf;
long value = 0;
auto triple = [](long i) { return 3 * pick(i) * i; };

namespace shadow {
constexpr long kLimit = 1;
inline namespace v2 {
long version() { return 2; }
}  // namespace v2
}  // namespace shadow
constexpr long kLimit = 100;

#define SQUARE(x) ((x) * (x))
#define SUM_OF(label, expression) print_sum(cx, label, [=] HMR_FN(long i) { return expression; })
#define POINT(Name, T)              \
  struct Name {                     \
    T x, y;                         \
    T dot() const { return x * y; } \
  }
#define CHECKED(x) (assert((x) >= 0), (x))
POINT(Corner, long);

#define STEP 1
long first_step() { return STEP; }
#undef STEP
#define STEP 10
long second_step() { return STEP; }
#undef STEP

int main() {
  const hmr::Context cx;
  // CHECK: before 10
  before_the_better_overload(cx);
  // CHECK-NEXT: after 20
  print_sum(cx, "after", [] HMR_FN(long i) { return pick(i); });

  // CUDA has global overloads of these that C lacks.
  // CHECK-NEXT: bare 80
  print_sum(cx, "bare", [] HMR_FN(long i) { return sizeof(floor(1.0F * i)); });
  // CHECK-NEXT: directive 44.5
  print_sum(cx, "directive", [] HMR_FN(long i) {
    using namespace std;
    return abs(-0.125 * i) + sizeof(floor(1.0F)) - min(0.1125, NAN * 1.0);
  });
  // CHECK-NEXT: hidden 1040
  print_sum(cx, "hidden", [] HMR_FN(long i) { return sqrt(Fixed(1.0 * i * i)).raw + std::numeric_limits<Fixed>::max().raw; });

  Grid grid;
  // CHECK-NEXT: by reference 30
  print_sum(cx, "by reference", [&grid] HMR_FN(long i) { return grid(i); });
  // CHECK-NEXT: by copy 19
  print_sum(cx, "by copy", [grid] HMR_FN(long i) { return grid(i); });
  // CHECK-NEXT: by arguments 120
  print_sum(cx, "by arguments", [&grid] HMR_FN(long) {
    long total = accumulate(begin(grid.cells), end(grid.cells), 0L);
    for (long& cell : grid.cells) total += cell;
    return total;
  });

  // CHECK-NEXT: globals 372.5
  print_sum(cx, "globals", [] HMR_FN(long i) { return kQuarter + sizeof(value) + triple(i) + shadow::v2::version(); });
  {
    using shadow::kLimit;
    struct Local {
      long n = kLimit;
    };
    enum { kOne = 1,
           kTwo };
    // CHECK-NEXT: first block 1030
    print_sum(cx, "first block", [] HMR_FN(long) { return Local().n + ::kLimit + kTwo; });
  }
  {
    constexpr long kLimit = 7, kTwice = 2 * kLimit;
    typedef struct {
      long n;
    } Local;
    const struct {
      long n;
    } unnamed{5};
    // CHECK-NEXT: second block 260
    print_sum(cx, "second block", [&] HMR_FN(long) { return Local{kLimit}.n + kTwice + unnamed.n; });
  }

  const long STEP = cx.size();
  // CHECK-NEXT: macros 405
  SUM_OF("macros", SQUARE(CHECKED(i)) + first_step() + second_step() + STEP);
  const Corner corner{2, 3};
  // CHECK-NEXT: defined 105
  SUM_OF("defined", corner.dot() + i);
}
// NOLINTEND
