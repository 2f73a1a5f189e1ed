// One record yields 240 MB, which passes a Dataset's boundary within the budget and 64 MiB.
// RUN: %hmrc --gpu=none %s -o %t
// RUN: env HMR_MEMORY=32M HMR_THREADS=2 %python %S/../Inputs/peak_within.py 96 %t | FileCheck %s
#include <iostream>

#include <hmr/hmr.hpp>

int main() {
  using Cell = std::pair<int, int>;
  const hmr::Context cx;
  const hmr::Dataset<Cell> grid = cx.range(0, 1).flat_map<Cell>([](long /*only*/, auto& emit) {
    for (int i = 0; i < 30'000'000; ++i) emit({i / 6000, i % 6000});
  });
  const hmr::Dataset<Cell> diagonal = grid.filter([](Cell cell) { return cell.first == cell.second; });
  // CHECK: 30000000 5000 4999
  std::cout << grid.count() << " " << diagonal.count() << " " << diagonal.collect().back().first << "\n";
  grid.write_tsv("/dev/null");
}
