#include <cstdio>

#include <hmr/hmr.hpp>

#include "offset.hpp"

int main(int argc, char** argv) {
  const hmr::Context cx(argc, argv);
  const long sum = cx.range(0, 10).map([] HMR_FN(long i) { return i * SCALE + OFFSET; }).sum();
  if (cx.is_root()) std::printf("%ld\n", sum);
}
