// Each variant is vectorized for its own instruction set, and the widest that the CPU has is chosen.
// REQUIRES: avx2
// RUN: hmrc --gpu=none %s -o %t
// RUN: llvm-objdump --disassemble --demangle %t > %t.s
// RUN: sed -n '/^[0-9a-f]* <.*::run_baseline(/,/^$/p' %t.s | FileCheck %s --check-prefix=BASE --implicit-check-not=ymm
// RUN: sed -n '/^[0-9a-f]* <.*::run_avx2(/,/^$/p' %t.s | FileCheck %s --check-prefix=AVX2 --implicit-check-not=zmm --implicit-check-not=vfmadd
// RUN: sed -n '/^[0-9a-f]* <.*::run_avx512(/,/^$/p' %t.s | FileCheck %s --check-prefix=AVX512 --implicit-check-not=vfmadd
// BASE: mulps
// AVX2: vmulps {{.*}}ymm
// AVX512: vmulps {{.*}}{{zmm|k[1-7]}}
//
// RUN: env HMR_STATS=- %t | FileCheck %s --check-prefixes=SUM,WIDE
// RUN: env HMR_STATS=- HMR_CPU_VARIANT=baseline %t | FileCheck %s --check-prefixes=SUM,NARROW
// SUM: 7000
// SUM: "phases"
// WIDE: "cpu_variant": "avx{{2|512}}"
// NARROW: "cpu_variant": "baseline"
//
// RUN: hmrc --gpu=none --cpu-variant=avx2 -c %s -o %t.o
// RUN: llvm-nm --demangle %t.o | grep -o '::run_[a-z0-9]*(' | sort -u | xargs | grep -Fx '::run_avx2( ::run_baseline('
// RUN: hmrc --gpu=none --cpu-variant=baseline %s -o %t
// RUN: env HMR_STATS=- %t | FileCheck %s --check-prefixes=SUM,NARROW
// RUN: not hmrc --cpu-variant=sse %s 2>&1 | grep 'give baseline, avx2 or avx512'
#include <cstdio>
#include <vector>

#include <hmr/hmr.hpp>

int main() {
  const hmr::Context cx;
  const float total = cx.parallelize(std::vector<float>(1000, 2))
                          .filter([] HMR_FN(float x) { return x > 1; })
                          .map([] HMR_FN(float x) { return x * 3 + 1; })
                          .sum();
  std::printf("%g\n", total);
  std::fflush(stdout);
}
