// repartition: the same rows in the same order, in even parts that are spread over the ranks.
#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "base/arithmetic.hpp"
#include "operators/position/row_ranges.hpp"

namespace hmr::detail {
namespace {

class Repartition final : public PositionalOperator {
 public:
  explicit Repartition(std::uint64_t parts) : parts_(parts) {}

  [[nodiscard]] Identity identity() const override { return {7, {parts_}}; }
  [[nodiscard]] bool observes_input_order(const Node& /*input*/,
                                          bool is_result_order_observed) const override {
    return is_result_order_observed;
  }

  [[nodiscard]] DatasetPtr execute(const OperatorContext& context, OperatorInput left,
                                   OperatorInput /*right*/) const override {
    const std::uint64_t rows = left.data->rows();
    const std::uint64_t parts = std::min(parts_, rows);
    const std::uint64_t part_bytes = parts != 0 ? left.data->bytes() / parts : 0;
    if (part_bytes > context.engine.budget().for_one_result()) {
      throw Error(fmt::format(
          "{}: a part would take {} MiB, and must fit in memory: ask for more parts, or "
          "raise HMR_MEMORY",
          context.name, part_bytes >> 20));
    }
    RowRanges ranges;
    for (std::uint64_t part = 0; part < parts; ++part) {
      ranges.add({share_start(rows, parts, part), share_start(rows, parts, part + 1)},
                 static_cast<int>(part * context.engine.size() / parts));
    }
    return ranges.recut(context, std::move(left.data));
  }

 private:
  std::uint64_t parts_;
};

}  // namespace

OperatorPtr repartition_operator(std::uint64_t parts) {
  return std::make_shared<Repartition>(parts);
}

}  // namespace hmr::detail
