// It is compiled twice into one program, with other macros each time.
#include <hmr/hmr.hpp>

#ifdef NAME
long NAME(const hmr::Context& cx) {
  return cx.range(0, 10).map([] HMR_FN(long i) { return i * FACTOR; }).sum();
}
#endif
