// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <tuple>

#include <hmr/hmr.hpp>

struct Sale {
  int shop;
  int units;
};

void run(const hmr::Dataset<Sale>& sales) {
  // CHECK: tied_key.cpp:[[#@LINE+1]]:{{.*}} error: a record cannot hold {{.*}} write std::tuple for std::tie
  sales.top_k(1, [] HMR_FN(const Sale& sale) { return std::tie(sale.shop, sale.units); });
}
