// However a job ends badly, it says so once, every rank exits with 1, and none hangs.
// RUN: %hmrc --gpu=none -O0 %s -o %t
// DEFINE: %{run} = %mpirun --bind-to none -np 3 sh -c '"$@"; echo "~status $?" >&2' sh
// DEFINE: %{check} = 2>&1 | env LC_ALL=C sort | FileCheck %s --implicit-check-not=error: --implicit-check-not='status 0'
//
// RUN: %{run} %t lambda %{check} --check-prefixes=LAMBDA,ALL
// RUN: %{run} %t everywhere %{check} --check-prefixes=MAIN,ALL
// RUN: %{run} %t one %{check} --check-prefixes=MAIN,ALL
// RUN: %{run} env HMR_SPLIT_BYTES=big %t setting %{check} --check-prefixes=SETTING,ALL
// RUN: %{run} wordcount %t.gone %{check} --check-prefixes=MISSING,ALL
// SETTING: error: HMR_SPLIT_BYTES='big' is not valid
// MISSING: error: cannot read
// MAIN: error: from main
//
// RUN: not %mpirun --bind-to none -np 3 %t return 2>&1 | FileCheck %s --check-prefix=EARLY --implicit-check-not=error:
// EARLY: error: rank 1 ended while rank 0 was at count
// RUN: %mpirun --bind-to none -np 3 wordcount --help | grep -c Usage: | grep -x 1
#include <stdexcept>
#include <string_view>
#include <utility>

#include <hmr/hmr.hpp>

int main(int argc, char** argv) {
  const hmr::Context cx(argc, argv);
  const std::string_view fault = argv[1];
  if (fault == "everywhere" || (fault == "one" && cx.rank() == 1)) throw hmr::Error("from main");
  if (fault == "return" && cx.rank() == 1) return 0;
  // LAMBDA: error: boom (in the lambda at {{.*}}exits.cpp:[[#@LINE+1]])
  const auto pairs = cx.range(0, 1000).map([&](long i) {
    if (cx.rank() == 1) throw std::runtime_error("boom");
    return std::pair(i, i);
  });
  pairs.reduce_by_key([](long a, long b) { return a + b; }).count();
  // ALL-COUNT-3: status 1
}
