#include "exec/cpu/step_chain.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "data/select_rows.hpp"

namespace hmr::detail {
namespace {

// Between steps, a row's tag is the position in the chunk of the record that it came from.
std::uint64_t origin_of(const Input& input, std::uint64_t position) {
  return input.batch.tags != nullptr ? input.batch.tags[position] : position;
}

std::vector<Input> inputs_of(const std::vector<Batch>& batches) {
  std::vector<Input> inputs(batches.size());
  std::ranges::transform(batches, inputs.begin(), input_of);
  return inputs;
}

}  // namespace

StepChain::StepChain(Engine& engine, std::span<const Step> steps, std::size_t memory_limit,
                     StepRunner::Combining combining)
    : batch_bytes_(engine.tuning().batch_bytes), most_growth_(engine.budget().per_worker / 8) {
  for (const Step& step : steps) steps_.emplace_back(engine, step, memory_limit, combining);
}

void StepChain::push(std::size_t slot, BatchBuilder& builder, const SplitData& chunk,
                     const Locate& locate, const Destination& destination) {
  if (chunk.batch && chunk.batch->rows() == 0) return;
  if (steps_.empty()) {
    const Batch batch = chunk.batch.value_or(Batch());
    if (!batch.is_borrowed()) return destination.take(batch);
    return destination.take(concatenate(batch.schema(), {&batch, 1}, destination.allocate));
  }
  push_from({slot, locate, destination}, 0, {chunk.batch ? input_of(*chunk.batch) : chunk.raw}, 0,
            builder);
}

// Each step normally runs to its end before the next begins, so the stack does not grow with the
// number of steps. But one record may yield any number of records. If a step's output outgrows its
// input by too much, the later steps consume that output before the step goes on.
void StepChain::push_from(const Pass& pass, std::size_t first, std::vector<Input> inputs,
                          std::uint64_t input_bytes, BatchBuilder& builder) {
  std::vector<Batch> viewed;  // what `inputs` point into, after the first step
  std::optional<BatchBuilder> inner_builder;
  for (std::size_t step = first; step < steps_.size(); ++step) {
    std::vector<Batch> made;
    std::uint64_t made_bytes = 0;
    for (const Input& input : inputs) {
      const Locate locate = [&](auto at) {
        return pass.locate ? pass.locate(origin_of(input, at)) : "";
      };
      if (step + 1 == steps_.size()) {
        const auto& [take, is_tagged, allocate] = pass.destination;
        steps_[step].run(pass.slot, builder, input, is_tagged, take, locate, allocate);
        continue;
      }
      const auto keep = [&](Batch batch) {
        for (auto& tag : std::span(batch.tags(), batch.tags() != nullptr ? batch.rows() : 0)) {
          tag = origin_of(input, tag);
        }
        made_bytes += batch.bytes().size();
        made.push_back(std::move(batch));
        if (made_bytes <= input_bytes + most_growth_) return;
        if (!inner_builder) inner_builder.emplace(batch_bytes_);
        push_from(pass, step + 1, inputs_of(made), std::exchange(made_bytes, 0), *inner_builder);
        made.clear();
      };
      steps_[step].run(pass.slot, builder, input, static_cast<bool>(pass.locate), keep, locate);
    }
    viewed = std::move(made);
    inputs = inputs_of(viewed);
    input_bytes = made_bytes;
  }
}

}  // namespace hmr::detail
