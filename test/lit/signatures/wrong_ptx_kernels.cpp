// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <set>

#include <hmr/hmr.hpp>

enum class Colour : unsigned char { kRed };
struct Base {
  std::optional<long long> count;
};
struct Nested : Base {
  std::pair<Colour, std::array<float[3], 2>> parts;
  std::tuple<double> last;
};

#define ADD hmr::kernel<"../kernels/Inputs/kernels.ptx", "add">(same, 1)

void run(const hmr::Dataset<int>& numbers) {
  const auto same = [](int x, auto...) { return x; };
  numbers.map(hmr::kernel<"../kernels/Inputs/kernels.ptx", "add">(same, 1)).collect();

  // CHECK: wrong_ptx_kernels.cpp:[[#@LINE+2]]:15: error: 'add' in ../kernels/Inputs/kernels.ptx must be __global__ void add(std::size_t, const int*, int*)
  // CHECK: note: it has 4 parameters instead of 3
  numbers.map(hmr::kernel<"../kernels/Inputs/kernels.ptx", "add">(same)).collect();
  // CHECK: error: {{.*}} add(std::size_t, const int*, int*, long)
  // CHECK: note: its parameter 4 is .s32, which is not for long
  numbers.map(hmr::kernel<"../kernels/Inputs/kernels.ptx", "add">(same, 1L)).collect();
  // CHECK: error: {{.*}} add(std::size_t, const int*, int*, float)
  // CHECK: note: its parameter 4 is .s32, which is not for float
  numbers.map(hmr::kernel<"../kernels/Inputs/kernels.ptx", "add">(same, 1.F)).collect();
  // CHECK: error: 'takes_struct' in
  // CHECK: note: its parameter 4 is .b8[8], which is not for char
  numbers.map(hmr::kernel<"../kernels/Inputs/kernels.ptx", "takes_struct">(same, 'c')).collect();
  // CHECK: error: ../kernels/Inputs/kernels.ptx has no .entry 'in_a_comment', only add, takes_struct
  numbers.map(hmr::kernel<"../kernels/Inputs/kernels.ptx", "in_a_comment">(same)).collect();
  // CHECK: error: a kernel cannot write 'hmr::Str', whose size varies
  numbers.map(hmr::kernel<"../kernels/Inputs/kernels.ptx", "add">([](int) { return hmr::Str("a"); })).collect();
  // CHECK: error: a kernel takes only numbers of up to 64 bits, and runs of them, but 'std::set<int>'
  numbers.map(hmr::kernel<"../kernels/Inputs/kernels.ptx", "add">([](int) { return std::set<int>(); })).collect();
  // CHECK: error: {{.*}} add(std::size_t, const int*, bool*, long*, unsigned char*, float*, float*, double*)
  numbers.map(hmr::kernel<"../kernels/Inputs/kernels.ptx", "add">([](int) { return Nested(); })).collect();
  // CHECK: error: cannot read {{.*}}signatures/gone.cu: No such file
  numbers.map(hmr::kernel<"gone.cu", "add">(same)).collect();
  // CHECK: error: a kernel's file must end in .cu or .ptx, but 'kernels.cubin' does not
  numbers.map(hmr::kernel<"kernels.cubin", "add">(same)).collect();
  // CHECK: error: hmr::kernel cannot be called in a #define
  numbers.map(ADD).collect();
}
