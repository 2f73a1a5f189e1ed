// The gradient and loss of logistic regression in one kernel, with the width compiled in.
//
// Four lanes share an example, so that each load fills whole sectors while a warp still works out
// eight exponentials at once. A lane keeps its weights and its part of the gradient in registers.
#pragma once

#include <array>

#include "../workloads.hpp"
#include "device.cuh"

namespace gpu_check {

struct Feature {
  __device__ double operator()(std::size_t i) const {
    return feature(i / kFeatures, i % kFeatures);
  }
};

struct Label {
  __device__ double operator()(std::size_t i) const { return label(i); }
};

using Weights = std::array<double, kFeatures>;
inline constexpr int kLanesPerExample = 4;

// The sum over the lanes whose numbers differ only in the bits from `low` up to `high`.
__device__ inline double add_across(double term, int low, int high) {
#pragma unroll
  for (int bit = low; bit < high; bit *= 2) term += __shfl_xor_sync(~0U, term, bit);
  return term;
}

__global__ __launch_bounds__(kThreads) void sum_gradient(const double2* __restrict__ features,
                                                         const double* __restrict__ labels,
                                                         std::size_t count,
                                                         const __grid_constant__ Weights weights,
                                                         double* totals) {
  constexpr int kLoads = kFeatures / 2 / kLanesPerExample;
  const unsigned lane = threadIdx.x % 32;
  const auto pair_of = [&](int load) { return load * kLanesPerExample + lane % kLanesPerExample; };
  double2 w[kLoads];
  double2 gradient[kLoads] = {};
  double loss = 0;
#pragma unroll
  for (int i = 0; i < kLoads; ++i) w[i] = {weights[2 * pair_of(i)], weights[2 * pair_of(i) + 1]};

  // All lanes of a warp make the same number of turns, since they shuffle.
  for (std::size_t at = grid_thread(); at - lane < count * kLanesPerExample; at += grid_threads()) {
    const bool exists = at / kLanesPerExample < count;
    const std::size_t example = exists ? at / kLanesPerExample : 0;
    double2 x[kLoads];
    double score = 0;
#pragma unroll
    for (int i = 0; i < kLoads; ++i) x[i] = features[example * (kFeatures / 2) + pair_of(i)];
    const double y = labels[example];
#pragma unroll
    for (int i = 0; i < kLoads; ++i) score += x[i].x * w[i].x + x[i].y * w[i].y;
    const double margin = y * add_across(score, 1, kLanesPerExample);
    if (!exists) continue;
    const double odds = exp(-fabs(margin));
    const double slope = -y * (margin > 0 ? odds : 1) / (1 + odds);
    loss += log1p(odds) + fmax(-margin, 0.0);
#pragma unroll
    for (int i = 0; i < kLoads; ++i) {
      gradient[i] = {gradient[i].x + slope * x[i].x, gradient[i].y + slope * x[i].y};
    }
  }

  const auto publish = [&](unsigned index, double term, unsigned lanes) {
    term = add_across(term, kLanesPerExample, 32);
    if (lane < lanes) atomicAdd(&totals[index], term);
  };
#pragma unroll
  for (int i = 0; i < kLoads; ++i) {
    publish(2 * pair_of(i), gradient[i].x, kLanesPerExample);
    publish(2 * pair_of(i) + 1, gradient[i].y, kLanesPerExample);
  }
  publish(kFeatures, loss, 1);
}

// The answer is the last loss, and then the weights.
inline Outcome logreg(Workload load) {
  const std::size_t count = load.bytes / (kFeatures * sizeof(double));
  const DeviceArray<double> features(count * kFeatures, Feature());
  const DeviceArray<double> labels(count, Label());
  const DeviceArray<double> totals(kFeatures + 1);
  const unsigned blocks = blocks_for(sum_gradient, count * kLanesPerExample);
  Weights weights{};
  Outcome outcome;
  outcome.seconds = load.time([&] {
    totals.clear();
    sum_gradient<<<blocks, kThreads>>>(features.as<double2>(), labels.data(), count, weights,
                                       totals.data());
    const std::vector<double> sums = totals.download();
    move_weights(weights.data(), sums, count);
    outcome.answer = {sums.back()};
  });
  outcome.answer.insert(outcome.answer.end(), weights.begin(), weights.end());
  return outcome;
}

}  // namespace gpu_check
