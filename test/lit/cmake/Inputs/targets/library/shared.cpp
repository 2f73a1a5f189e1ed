#include "sums.hpp"

long from_shared(const hmr::Context& cx) {
  return cx.range(0, 10).map([] HMR_FN(long i) { return i * FACTOR; }).sum();
}
