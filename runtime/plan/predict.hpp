// The cost model. It predicts a phase's times and sizes from what earlier phases have measured.
#pragma once

#include <cstdint>
#include <string>

#include "base/arithmetic.hpp"
#include "plan/plan_context.hpp"
#include "plan/stage.hpp"
#include "sched/forecast.hpp"

namespace hmr::detail::plan {

// The input of one phase.
struct Input {
  std::uint64_t splits = 0;
  std::uint64_t bytes = 0;
  double absent_share = 1;  // the share that a GPU would have to upload
  bool may_move = false;
  MaterializedDataset* stored = nullptr;  // if it is stored

  [[nodiscard]] double split_bytes() const { return splits == 0 ? 0 : ratio(bytes, splits); }
  [[nodiscard]] std::uint64_t absent_bytes() const { return scaled(bytes, absent_share); }
};

Input input_of(const Scan& scan);
// Both inputs of the stage's operator together, given the first.
Input input_of_operator(const Stage& stage, Input first);

Forecast predict(const std::string& key, const Input& input, const PlanContext& context);
// Without a profile, the output is taken to be as large as the input.
std::uint64_t predict_output(const std::string& key, std::uint64_t input_bytes,
                             const PlanContext& context);

// Predicts the result of an optimized stage, for a plan that is only explained.
DatasetPtr predict_result(const Stage& stage, const PlanContext& context);

// What one phase has measured, summed over all ranks.
struct Observed {
  Effort on_cpus{};
  Effort on_gpus{};
  std::uint64_t uploaded_bytes = 0;
  std::uint64_t made_bytes = 0;
  std::uint64_t pairs = 0;
  std::uint64_t bypassed_pairs = 0;
  bool had_choice = false;  // `auto` could have used a GPU

  [[nodiscard]] double share_of_gpus() const {
    return ratio(on_gpus.splits, on_cpus.splits + on_gpus.splits);
  }
};

void learn(const std::string& key, const Input& input, const Observed& observed,
           PlanContext& context);

}  // namespace hmr::detail::plan
