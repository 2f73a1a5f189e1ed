// A stage with copied columns and a predicate compiles under UndefinedBehaviorSanitizer.
// RUN: %hmrc --gpu=none -O0 -fsanitize=undefined -c %s -o %t.o && nm %t.o | FileCheck %s
// CHECK-DAG: hmr_sources_
// CHECK-DAG: operand_in
#include <hmr/hmr.hpp>

struct Sale {
  long shop;
  long units;
};

hmr::Dataset<long> large_shops(const hmr::Dataset<Sale>& sales, long least) {
  return sales.filter([least] HMR_FN(const Sale& sale) { return sale.units >= least; }).map(&Sale::shop);
}
