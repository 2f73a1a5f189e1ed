// A fault that the program's own handler mends, as a garbage collector's does, is no crash.
// RUN: %hmrc --gpu=none -O0 %s -o %t
// RUN: %mpirun --bind-to none -np 2 %t 2>&1 | FileCheck %s --implicit-check-not=crashed
// CHECK: 4950
#include <sys/mman.h>

#include <csignal>
#include <iostream>

#include <hmr/hmr.hpp>

namespace {

void* page = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

void mend(int /*signal*/) { mprotect(page, 1, PROT_READ); }

}  // namespace

int main() {
  struct sigaction action{};
  action.sa_handler = mend;
  sigaction(SIGSEGV, &action, nullptr);
  const hmr::Context cx;
  const long sum = cx.range(0, 100).map([](long i) { return i + *static_cast<volatile char*>(page); }).sum();
  if (cx.is_root()) std::cout << sum << "\n";
}
