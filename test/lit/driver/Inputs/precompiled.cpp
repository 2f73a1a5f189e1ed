/* Comments and standard headers may come first. */
#include <cstdio>  // puts
#include <string>

#include <hmr/hmr.hpp>

#ifndef FACTOR
#define FACTOR 1
#endif

int main() {
  const hmr::Context cx;
  const auto scaled = cx.range(0, 10).map([] HMR_FN(long i) { return i * FACTOR; });
  const long sum = scaled.reduce(0, [] HMR_FN(long a, long b) { return a + b; });
  std::puts(std::to_string(sum).c_str());
}
