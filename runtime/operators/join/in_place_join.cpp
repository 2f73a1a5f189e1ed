// A join in which every rank has all of one side, and no key is twice in that. The other side stays
// where it is, and each of its pieces gives a piece of the result that is about as large. So the
// next stage can make those as it goes, and the result is never stored.
#include <algorithm>
#include <utility>

#include "exec/phase_runner.hpp"
#include "net/on_all_ranks.hpp"
#include "operators/arrange.hpp"
#include "operators/join/join_index.hpp"
#include "operators/join/join_writer.hpp"

namespace hmr::detail {
namespace {

class Matches final : public Source {
 public:
  Matches(Schema result, const Joining& how, bool indexes_left, StoredPtr indexed,
          StoredPtr probing, std::unique_ptr<const UniqueIndex> index)
      : result_(result),
        how_(how),
        indexes_left_(indexes_left),
        indexed_(std::move(indexed)),
        probing_(std::move(probing)),
        index_(std::move(index)) {}

  [[nodiscard]] std::vector<SplitRun> runs() const override { return probing_->runs(); }
  [[nodiscard]] std::uint64_t split_bytes() const override { return probing_->split_bytes(); }
  [[nodiscard]] SplitData read(std::uint64_t split, Buffer& /*scratch*/) const override {
    return {.batch = of(probing_->entries()[split].piece.batch())};
  }

  [[nodiscard]] Batch of(const Batch& probing) const {
    std::vector<RowRef> found = index_->find(probing);
    std::vector<RowRef> rows(found.size());
    const RowRef blank = index_->blank();
    const bool keeps_all = how_.kind == Joining::kLeft;
    const bool wants_match = how_.kind != Joining::kAnti;
    std::size_t kept = 0;
    for (std::uint32_t row = 0; row < found.size(); ++row) {
      if (!keeps_all && (found[row].batch != blank.batch) != wants_match) continue;
      rows[kept].row = row;
      found[kept++] = found[row];
    }
    rows.resize(kept);
    found.resize(kept);
    if (how_.kind == Joining::kSemi || how_.kind == Joining::kAnti) {
      return select_rows(result_, {&probing, 1}, rows);
    }

    const std::size_t keys = how_.keying.columns;
    const Selection own{{&probing, 1}, rows, keys, probing.schema().size - keys};
    const Selection other{index_->batches(), found, keys, indexed_->schema().size - keys};
    std::vector<Selection> parts{{{&probing, 1}, rows, 0, keys}, indexes_left_ ? other : own};
    const Batch flags = keeps_all ? flags_of_presence(found, blank.batch) : Batch();
    if (keeps_all) parts.push_back({{&flags, 1}, rows, 0, 1});
    parts.push_back(indexes_left_ ? own : other);
    return side_by_side(result_, parts);
  }

 private:
  Schema result_;
  Joining how_;
  bool indexes_left_;
  StoredPtr indexed_;  // its pieces stay charged to the budget
  StoredPtr probing_;
  std::unique_ptr<const UniqueIndex> index_;
};

// One rank's workers share the work, and the rows need no copy. Null if a piece is not at hand.
std::unique_ptr<UniqueIndex> index_in_place(Engine& engine, const std::string& name,
                                            const StoredBatches& data, const Keying& keying) {
  std::vector<Batch> batches;
  for (const StoredBatches::Entry& entry : data.entries().held()) {
    if (entry.piece.is_spilled()) return nullptr;
    batches.push_back(entry.piece.batch());
  }
  if (batches.empty()) return nullptr;
  auto index = std::make_unique<UniqueIndex>(std::move(batches), keying);
  PhaseRunner(engine).run("index for " + name, data.runs(), [&](std::uint64_t split) {
    index->add(static_cast<std::uint32_t>(split));
  });
  return index;
}

std::unique_ptr<UniqueIndex> index_of_copy(Engine& engine, const Batch& copy,
                                           const Keying& keying) {
  auto index = std::make_unique<UniqueIndex>(std::vector{copy}, keying);
  on_all_ranks(engine.channel(), [&] { index->add(0); });
  return index;
}

// A piece of the result must fit, even if all its rows match the longest.
bool has_even_rows(const UniqueIndex& index, std::uint64_t most_bytes) {
  return std::ranges::all_of(index.batches(), [&](const Batch& batch) {
    std::uint64_t longest = 0;
    for (std::size_t i = 0; i < batch.schema().size; ++i) {
      const ColumnType type = batch.schema().columns[i];
      std::uint64_t cell = type.is_variable() ? 0 : type.row_bytes();
      for (std::size_t row = 0; type.is_variable() && row < batch.rows(); ++row) {
        cell = std::max(cell, batch.offsets(i)[row + 1] - batch.offsets(i)[row]);
      }
      longest += cell;
    }
    return longest <= most_bytes;
  });
}

}  // namespace

std::shared_ptr<MaterializedDataset> join_by_lookup(const OperatorPhases& all, const Joining& how,
                                                    plan::Join plan, const StoredPtr& indexed,
                                                    const StoredPtr& probing,
                                                    const std::optional<Batch>& copy) {
  std::unique_ptr<UniqueIndex> index =
      copy ? index_of_copy(all.engine, *copy, how.keying)
           : index_in_place(all.engine, all.name, *indexed, how.keying);
  const std::uint64_t rows_per_piece = probing->rows() / (probing->splits() + 1) + 1;
  const std::uint64_t room =
      std::min(Budget::kUsualWorkerBytes, all.engine.budget().per_worker / 4);
  if (!index || !index->is_unique() || !has_even_rows(*index, room / rows_per_piece))
    return nullptr;

  const auto matches = std::make_shared<const Matches>(all.result, how, plan.indexes_left, indexed,
                                                       probing, std::move(index));
  if (plan.may_stream) {
    return std::make_shared<MaterializedDataset>(MaterializedDataset{
        .splits = probing->splits(), .bytes = probing->bytes(), .unstored = matches});
  }
  return all.make_from(*probing,
                       [&](const Batch& batch, std::uint64_t /*first_row*/,
                           const OperatorPhases::Keep& keep) { keep(matches->of(batch)); });
}

}  // namespace hmr::detail
