// union_with: the pieces of one dataset and then those of another. No row is copied or moved.
#include <memory>
#include <utility>
#include <vector>

#include "exec/operator_context.hpp"
#include "gpu/residency.hpp"

namespace hmr::detail {
namespace {

class Union final : public PhysicalOperator {
 public:
  [[nodiscard]] Identity identity() const override { return {3}; }
  [[nodiscard]] Distribution required_distribution() const override { return Distribution::kAny; }
  [[nodiscard]] ResultPartitioning result_partitioning() const override {
    return ResultPartitioning::kAsInputs;
  }
  [[nodiscard]] bool observes_input_order(const Node& /*input*/,
                                          bool is_result_order_observed) const override {
    return is_result_order_observed;
  }
  [[nodiscard]] bool is_associative() const override { return true; }
  [[nodiscard]] std::string why_not_on_gpus() const override {
    return "it moves no row, so those on a GPU stay there";
  }
  [[nodiscard]] ColumnFlow flow_of(bool /*is_left*/, const Shapes& shapes) const override {
    ColumnFlow flow{ColumnSet::none()};
    flow.copy(0, 0, shapes.result, true);
    return flow;
  }

  [[nodiscard]] DatasetPtr execute(const OperatorContext& context, OperatorInput left,
                                   OperatorInput right) const override {
    std::vector<Piece> pieces;
    const auto residency = std::make_shared<Residency>();
    const auto append = [&](const StoredBatches& data, std::uint64_t first_split) {
      for (const auto& [split, first_row, piece] : data.entries().held()) {
        pieces.emplace_back(piece).order = {first_split + split, 0};
      }
      residency->add_runs_of(data.residency(), [&](Order old) -> std::optional<Order> {
        const StoredBatches::Entry* const entry = data.entries().with_order(old);
        if (entry == nullptr) return std::nullopt;
        return Order{first_split + entry->split, 0};
      });
    };
    append(*left.data, 0);
    append(*right.data, left.data->splits());
    DatasetPtr result = MaterializedDataset::of(std::make_shared<StoredBatches>(
        context.engine.channel(), context.result, std::move(pieces), residency));
    result->share_on_gpus = 1 - context.input.absent_share;
    return result;
  }
};

}  // namespace

OperatorPtr union_operator() { return std::make_shared<Union>(); }

}  // namespace hmr::detail
