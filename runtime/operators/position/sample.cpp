// sample: a Bernoulli sample, in which the seed and a row's position alone decide whether it stays.
#include <bit>
#include <cmath>
#include <memory>
#include <vector>

#include "base/arithmetic.hpp"
#include "data/select_rows.hpp"
#include "operators/position/row_ranges.hpp"

namespace hmr::detail {
namespace {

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

  [[nodiscard]] DatasetPtr execute(const OperatorContext& context, OperatorInput left,
                                   OperatorInput /*right*/) const override {
    constexpr int kRandomBits = 53;  // as many as a double has
    const auto limit = static_cast<std::uint64_t>(std::ldexp(fraction_, kRandomBits));
    const std::uint64_t salt = scrambled(~seed_);
    return context.transform(
        left.data, [&](const Batch& batch, std::uint64_t first_row, const EmitBatch& emit) {
          std::vector<RowRef> rows = rows_between(0, batch.rows());
          std::erase_if(rows, [&](RowRef ref) {
            return scrambled(scrambled(first_row + ref.row) + salt) >> (64 - kRandomBits) >= limit;
          });
          emit(select_rows(context.result, {&batch, 1}, rows));
        });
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
