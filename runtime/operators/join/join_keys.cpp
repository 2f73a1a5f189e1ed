#include "operators/join/join_keys.hpp"

#include <fmt/format.h>

#include <utility>

#include "net/on_all_ranks.hpp"
#include "plan/passes.hpp"
#include "plan/units.hpp"

namespace hmr::detail {
namespace {

// A filter pays if the scan is much larger than its keys, or if those have been filtered
// themselves.
bool is_worth_making(const plan::JoinKeys& keys, const UncutSource& source,
                     const plan::Machine& machine) {
  constexpr std::uint64_t kMostBytesPerKey = 24;
  const MaterializedDataset& side = *keys.side->stored;
  if (keys.streamed_rows &&
      !plan::is_worth_streaming(side, *keys.streamed_rows, keys.index_room, machine))
    return false;
  const std::uint64_t scanned = source.guess_rows();
  return side.rows() * kMostBytesPerKey <= machine.budget.for_records / 8 &&
         side.rows() <= (keys.side->estimate.share < 1 ? scanned : scanned / 8);
}

std::shared_ptr<const KeyFilter> make_filter(Engine& engine, const StoredBatches& side,
                                             std::size_t column) {
  const auto for_each_batch = [&](const auto& visit) {
    for (const StoredBatches::Entry& entry : side.entries().held()) visit(entry.piece.batch());
  };
  OrdinalRange range;
  for (const OrdinalRange of_rank : gather_from_all_ranks(engine.channel(), [&] {
         for_each_batch(
             [&](const Batch& batch) { range.cover(KeyFilter::range_of(batch, column)); });
         return range;
       })) {
    range.cover(of_rank);
  }
  const auto filter = std::make_shared<KeyFilter>(side.rows(), range);
  on_all_ranks(engine.channel(),
               [&] { for_each_batch([&](const Batch& batch) { filter->add(batch, column); }); });
  all_reduce_each(engine.channel(), filter->bits(), std::bit_or());
  return filter;
}

}  // namespace

void push_spec_down(Engine& engine, plan::Scan& scan, bool wants_reasons) {
  if (!scan.listed || !scan.listed->takes_pushdown()) return;
  for (const auto& [column, keys] : std::exchange(scan.key_requests, {})) {
    const DatasetPtr& side = keys->side->stored;
    if (!side || side->streamed || !is_worth_making(*keys, *scan.listed, engine.context().machine))
      continue;
    if (wants_reasons) {
      scan.why.push_back(fmt::format("pushdown: rows must match one of {}{} of {}",
                                     side->data ? "" : "perhaps ",
                                     plan::Several{side->rows(), "key"}, keys->join));
    }
    if (!side->data) continue;  // the plan is only explained
    if (!keys->filter) keys->filter = make_filter(engine, *side->data, keys->column);
    scan.spec.join_keys.push_back({column, keys->filter});
  }
  scan.listed->push_down(scan.spec);
}

}  // namespace hmr::detail
