// Two files that share a stage link under AddressSanitizer, which refers to every constant of each.
// RUN: %hmrc --gpu=none -O1 -fsanitize=address -c %s -o %t.main.o
// RUN: %hmrc --gpu=none -O1 -fsanitize=address -DOTHER -c %s -o %t.other.o
// RUN: %hmrc --gpu=none -fsanitize=address %t.main.o %t.other.o -o %t
#include <hmr/hmr.hpp>

long count_other(const hmr::Dataset<long>& numbers);

#ifdef OTHER
long count_other(const hmr::Dataset<long>& numbers) { return numbers.count(); }
#else
int main() {
  const hmr::Context cx;
  const hmr::Dataset<long> numbers = cx.range(0, 9).cache();
  return numbers.count() == count_other(numbers) ? 0 : 1;
}
#endif
