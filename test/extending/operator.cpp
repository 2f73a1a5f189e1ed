// The example operator of docs/extending.md.
#include <gmock/gmock.h>

#include <algorithm>
#include <memory>

#include "data/select_rows.hpp"
#include "exec/operator_context.hpp"
#include "support/cluster.hpp"

namespace hmr::detail {
namespace {

// Drops the first `count` records of a dataset.
class Skip final : public PhysicalOperator {
 public:
  explicit Skip(std::uint64_t count) : count_(count) {}

  [[nodiscard]] Identity identity() const override { return {9, {count_}}; }
  [[nodiscard]] Distribution required_distribution() const override { return Distribution::kAny; }
  [[nodiscard]] ResultPartitioning result_partitioning() const override {
    return ResultPartitioning::kAsInputs;
  }
  [[nodiscard]] bool observes_input_order(const Node& /*input*/,
                                          bool /*is_result_order_observed*/) const override {
    return true;
  }

  [[nodiscard]] DatasetPtr execute(const OperatorContext& context, OperatorInput left,
                                   OperatorInput /*right*/) const override {
    const auto skip = [&](const Batch& batch, std::uint64_t first_row, const EmitBatch& emit) {
      const std::uint64_t begin = std::clamp(count_, first_row, first_row + batch.rows());
      emit(slice_rows(batch, begin - first_row, batch.rows()));
    };
    return context.transform(left.data, skip);
  }

 private:
  std::uint64_t count_;
};

template <class T>
Dataset<T> skip(const Dataset<T>& input, std::uint64_t count,
                SourceLine line = SourceLine::here()) {
  return apply_operator<T>({"skip", line, std::make_shared<Skip>(count)}, input);
}

TEST(ANewOperator, RunsOnAnyRanksAndShowsInThePlan) {
  test::on_clusters({{.threads = 2, .split_bytes = 64}}, [](const Context& cx) {
    const Dataset<std::int64_t> numbers = cx.range(0, 1000);
    EXPECT_THAT(skip(numbers, 997).collect(), testing::ElementsAre(997, 998, 999));
    EXPECT_EQ(skip(numbers, 2000).count(), 0);
    EXPECT_THAT(skip(numbers, 1).explanation(), testing::HasSubstr("skip at "));
  });
}

}  // namespace
}  // namespace hmr::detail
