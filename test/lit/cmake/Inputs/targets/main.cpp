#include <vendor.hpp>

#include "sums.hpp"

extern "C" int from_c();
long from_objects(const hmr::Context& cx);
bool has_fast_math();

int main() {
  const hmr::Context cx;
  const auto stepped = cx.range(0, 10).map([] HMR_FN(long i) { return Stepped{i * STEP}; }).cache();
  std::printf("archive %ld\nshared %ld\n", from_archive(cx), from_shared(cx));
  std::printf("objects %ld\n", from_objects(cx));
  std::printf("precompiled %ld\n", stepped.map([] HMR_FN(Stepped s) { return s.value; }).sum());
  std::printf("vendor %d\nc %d\nfast math %d\n", from_vendor(0), from_c(), has_fast_math());
  std::printf("greeting %s\n", GREETING);
}
