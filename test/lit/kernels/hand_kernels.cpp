// REQUIRES: cuda
// RUN: %hmrc --gpu=emulated -DOFFSET=1000 -MMD -MP -MF %t.d %s -o %t
// RUN: env HMR_DEVICES=cpu %t | FileCheck %s --check-prefixes=CHECK,CPU
// RUN: env HMR_DEVICES=gpu HMR_SPLIT_BYTES=1M %t | FileCheck %s --check-prefixes=CHECK,GPU
// RUN: env HMR_DEVICES=hybrid HMR_SPLIT_BYTES=4K %mpirun --bind-to none -np 2 %t | FileCheck %s
// RUN: not env HMR_DEVICES=gpu %t crash 2>&1 | FileCheck %s --check-prefix=CRASH
// RUN: FileCheck %s --check-prefix=DEPENDS --implicit-check-not=hmrc- < %t.d
// DEPENDS-DAG: Inputs/kernels.cu
// DEPENDS-DAG: Inputs/threads.cuh
// DEPENDS-DAG: Inputs/kernels.ptx
#include <algorithm>
#include <array>
#include <atomic>
#include <climits>
#include <iostream>
#include <numeric>
#include <vector>

#include <hmr/hmr.hpp>

constexpr int kRows = 10007;

struct Sample {
  short id;
  hmr::Span<double> values;
};

struct Score {
  short id;
  std::array<double, 2> both_ways;
  bool is_positive;
  bool operator==(const Score&) const = default;
};

struct Summary {
  int least;
  long sum;
};

template <class T>
hmr::Dataset<T> times(const hmr::Dataset<T>& numbers, T factor) {
  return numbers.map(
      hmr::kernel<"Inputs/kernels.cu", "times">([] HMR_FN(T x, T by) { return x * by; }, factor));
}

int main(int argc, char** argv) {
  const hmr::Context cx(argc, argv);
  std::ostream out(cx.is_root() ? std::cout.rdbuf() : nullptr);
  std::vector<int> all(kRows);
  std::iota(all.begin(), all.end(), 5);
  const auto numbers = cx.parallelize(all);

  if (argc > 1) {
    // CRASH: error: {{.*}}hand_kernels.cpp:[[#@LINE+1]]
    numbers.map(hmr::kernel<"Inputs/kernels.cu", "crash">([](int x) { return x; })).collect();
  }

  // CPU: ran 0, twin 10007
  // GPU: ran 1256, twin 0
  std::atomic<int> calls = 0;
  const auto count_call = [&](int) { return ++calls, 0; };
  const auto ran = numbers.map(hmr::kernel<"Inputs/kernels.cu", "who_ran">(count_call)).collect();
  out << "ran " << ran.back() << ", twin " << calls << "\n";

  // CPU-NEXT: twin of ptx 10007
  // GPU-NEXT: twin of ptx 0
  // CHECK: in order 1
  calls = 0;
  const auto add = [&](int x, int term) { return ++calls, x + term; };
  const auto lowered = numbers.map(hmr::kernel<"Inputs/kernels.ptx", "add">(add, -5)).cache();
  std::iota(all.begin(), all.end(), 0);
  const bool in_order = lowered.collect() == all;
  out << "twin of ptx " << calls << "\nin order " << in_order << "\n";

  // One name for two instances of a template, between generated stages.
  // CHECK-NEXT: -25030009 75097531
  const auto odd = lowered.filter([] HMR_FN(int x) { return x % 2 == 1; });
  const hmr::Dataset<double> wide = lowered.map([](int x) { return x + 0.0; });
  out << times<int>(odd, -1).sum() << " "
      << static_cast<long>(times(wide, 1.5).reduce(0, [](double a, double b) { return a + b; }))
      << "\n";

  // Columns of every shape, and a vector as an argument.
  // CHECK-NEXT: scores 1
  const std::vector<double> values{0.1, -70.3, 2.5, 1e3, 0.7};
  const std::vector<double> weights{0.3, 1.7, -0.9};
  const auto score = [](Sample sample, char tag, const std::vector<double>& by) {
    double sum = tag;
    for (std::size_t i = 0; i < sample.values.size(); ++i) sum += sample.values[i] * by[i % by.size()];
    return Score{sample.id, {sum, -sum}, sum > 0};
  };
  std::vector<Sample> samples;
  std::vector<Score> scores;
  for (short id = 0; id < 700; ++id) {
    samples.push_back({id, hmr::Span(values).subspan(id % 3, id % 5)});
    scores.push_back(score(samples.back(), 'a', weights));
  }
  const auto scorer = hmr::kernel<"Inputs/kernels.cu", "linear::score">(score, 'a', weights);
  out << "scores " << (cx.parallelize(samples).map(scorer).collect() == scores) << "\n";

  // CHECK-NEXT: least -10006, sum 65021
  // CPU-NEXT: joined every row 1
  // GPU-NEXT: joined every row 0
  // CHECK: none 2147483647
  calls = 0;
  const auto join = hmr::kernel<"Inputs/kernels.cu", "least_and_sum">(
      [&](Summary a, Summary b, long modulus) {
        ++calls;
        return Summary{std::min(a.least, b.least), (a.sum + b.sum) % modulus};
      },
      1000000L);
  const Summary summary =
      lowered.map([](int x) { return Summary{-x, x}; }).reduce({INT_MAX, 0}, join);
  out << "least " << summary.least << ", sum " << summary.sum << "\n";
  out << "joined every row " << (calls >= kRows) << "\n";
  out << "none " << cx.parallelize(std::vector<Summary>()).reduce({INT_MAX, 0}, join).least << "\n";
}
