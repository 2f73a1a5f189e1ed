// No flag makes the devices differ: it reaches the kernels too, or is dropped, or is refused.
// RUN: rm -rf %t && mkdir %t && cd %t && printf '#pragma once\n#define FORCED 3\n' > forced.hpp
// RUN: hmrc %gpu -Ofast -ffast-math -fno-rtti -fno-exceptions -funsigned-char -fopenmp -flto -mpopcnt -O0 \
// RUN:   --coverage --sysroot=/ -include forced.hpp -c %s -o job.o 2>&1 | FileCheck %s --check-prefix=DROPPED
// DROPPED: warning: -Ofast is taken as -O3, so that every device gives the same result
// DROPPED-NEXT: warning: -ffast-math is ignored
// DROPPED-NEXT: warning: -fno-rtti is ignored
// DROPPED-NEXT: warning: -fno-exceptions is ignored
//
// A build system links by itself. This object is what -ffast-math adds there.
// RUN: hmrc %gpu -flto --coverage job.o $(g++ -print-file-name=crtfastmath.o) -o job
// RUN: env HMR_DEVICES=cpu ./job | FileCheck %s
// RUN: %on_kernels ./job | FileCheck %s
// RUN: test -e job.gcno -a -e job.gcda
// CHECK: char 200, NaN 1, subnormal 1, macros 31
//
// RUN: for flag in -fshort-enums -fpack-struct=2 -fsingle-precision-constant -D_GLIBCXX_DEBUG; do \
// RUN:   not hmrc $flag %s 2>&1 | grep -e "error: ${flag}.* HMR's runtime" || exit 1; done
#include <array>
#include <cmath>
#include <cstdio>
#include <limits>

#include <hmr/hmr.hpp>

#ifndef FORCED
#define FORCED 0
#endif

int main() {
  const hmr::Context cx;
  const auto row = cx.range(200, 201).map([] HMR_FN(long i) {
    const auto zero = static_cast<float>(i - 200);
    const float least = std::numeric_limits<float>::min();
    int macros = FORCED;
#ifdef _OPENMP
    macros += 4;
#endif
#ifdef __POPCNT__
    macros += 8;
#endif
#ifndef __OPTIMIZE__
    macros += 16;
#endif
    return std::array{+static_cast<char>(i), +std::isnan(zero / (zero * 2)),
                      +(least / static_cast<float>(i) > 0), macros};
  });
  const auto [sign, nan, subnormal, macros] = row.collect()[0];
  std::printf("char %d, NaN %d, subnormal %d, macros %d\n", sign, nan, subnormal, macros);
}
