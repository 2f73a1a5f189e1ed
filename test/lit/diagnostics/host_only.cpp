// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <cstdio>
#include <iostream>
#include <string>
#include <vector>

#include <hmr/hmr.hpp>

long elsewhere(long i);

void run(const hmr::Context& cx) {
  const auto digits = cx.range(0, 10);
  // CHECK: [[#@LINE+1]]:{{.*}} error: {{.*}} call 'elsewhere', whose body is not visible
  digits.map([] HMR_FN(long i) { return elsewhere(i); }).sum();
  // CHECK: [[#@LINE+1]]:{{.*}} error: {{.*}} cannot allocate memory
  digits.map([] HMR_FN(long i) { return std::vector<long>(i).size(); }).sum();
  // CHECK: [[#@LINE+1]]:{{.*}} error: {{.*}} cannot allocate memory
  digits.map([] HMR_FN(long i) { return std::to_string(i); }).count();
  // CHECK: [[#@LINE+1]]:{{.*}} error: {{.*}} cannot do input or output
  digits.map([] HMR_FN(long i) { return std::printf("%ld", i); }).sum();
  // CHECK: [[#@LINE+1]]:{{.*}} error: {{.*}} cannot do input or output
  digits.map([] HMR_FN(long i) { return (std::cout << i).good(); }).sum();
  // CHECK: [[#@LINE+1]]:{{.*}} error: {{.*}} cannot throw or catch: stop the job with hmr::fail
  digits.map([] HMR_FN(long i) { return i < 0 ? throw hmr::Error("negative") : i; }).sum();
  // CHECK: [[#@LINE+1]]:{{.*}} error: {{.*}} long double
  digits.map([] HMR_FN(long i) { return static_cast<double>(i / 3.0L); }).sum();
}
