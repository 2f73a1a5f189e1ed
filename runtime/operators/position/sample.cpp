// sample: a Bernoulli sample, in which the seed and a row's position alone decide whether it stays.
#include <bit>

#include <memory>
#include <vector>

#include "base/row_sampler.hpp"
#include "data/select_rows.hpp"
#include "gpu/operators/gather.hpp"
#include "operators/position/row_ranges.hpp"

namespace hmr::detail {
namespace {

Async<DeviceBatch> sample_on_gpu(RowSampler sampler, StreamSlot& stream_slot,
                                 const DeviceBatch& batch, std::uint64_t first_row) {
  if (batch.rows() == 0) co_return batch;
  const RowChoices choices = allocate_choices(stream_slot, batch.rows());
  stream_slot.run(ChooseSample{choices, first_row, sampler});
  const ResultRows kept = co_await count_chosen(stream_slot, choices);
  co_return co_await gather_rows(stream_slot, batch, kept);
}

class Sample final : public PositionalOperator {
 public:
  Sample(double fraction, std::uint64_t seed) : fraction_(fraction), seed_(seed) {}

  [[nodiscard]] Identity identity() const override {
    return {6, {std::bit_cast<std::uint64_t>(fraction_), seed_}};
  }
  [[nodiscard]] Distribution required_distribution() const override { return Distribution::kAny; }
  [[nodiscard]] ResultPartitioning result_partitioning() const override {
    return ResultPartitioning::kAsInputs;
  }
  [[nodiscard]] std::string why_not_on_gpus() const override { return {}; }

  [[nodiscard]] DatasetPtr execute(const OperatorContext& context, OperatorInput left,
                                   OperatorInput /*right*/) const override {
    const RowSampler sampler(fraction_, seed_);
    const auto on_cpu = [&](const Batch& batch, std::uint64_t first_row, const EmitBatch& emit) {
      std::vector<RowRef> rows = rows_between(0, batch.rows());
      std::erase_if(rows, [&](RowRef ref) { return !sampler.keeps(first_row + ref.row); });
      emit(select_rows(context.result, {&batch, 1}, rows));
    };
    return context.transform(left.data, on_cpu, std::bind_front(sample_on_gpu, sampler));
  }

 private:
  double fraction_;
  std::uint64_t seed_;
};

}  // namespace

OperatorPtr sample_operator(double fraction, std::uint64_t seed) {
  return std::make_shared<Sample>(fraction, seed);
}

}  // namespace hmr::detail
