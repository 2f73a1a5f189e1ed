// REQUIRES: cuda
// RUN: not %hmrc -O0 -DOFFSET=0 -c %s -o %t.o 2>&1 | FileCheck %s
#include <hmr/hmr.hpp>

struct Point {
  float x, y;
};

void run(const hmr::Dataset<Point>& points, const hmr::Dataset<int>& numbers) {
  // CHECK: wrong_cuda_kernels.cpp([[#@LINE+2]]): error: {{.*}}'who_ran' in ../kernels/Inputs/kernels.cu must be __global__ void who_ran(std::size_t, const float*, const float*, int*):
  // CHECK-SAME: the rows, the columns of Point to read, those of int to write
  points.map(hmr::kernel<"../kernels/Inputs/kernels.cu", "who_ran">([](Point) { return 0; })).collect();
  // CHECK: wrong_cuda_kernels.cpp([[#@LINE+1]]): error: {{.*}}must be __global__ void times(std::size_t, const int*, int*, float)
  numbers.map(hmr::kernel<"../kernels/Inputs/kernels.cu", "times">([](int x, float) { return x; }, 1.F)).collect();
  // CHECK: wrong_cuda_kernels.cpp([[#@LINE+1]]): error: identifier "absent" is undefined
  numbers.map(hmr::kernel<"../kernels/Inputs/kernels.cu", "absent">([](int x) { return x; })).collect();
  // CHECK: hmrc: error: nvcc rejected the kernels of {{.*}}Inputs/kernels.cu
}
