#include "memory/spillable_batches.hpp"

#include <algorithm>
#include <random>
#include <utility>

#include "base/arithmetic.hpp"
#include "data/select_rows.hpp"

namespace hmr::detail {

void SpillableBatches::add(ManagedBuffer batch) {
  if (batch.rows() == 0) return;
  rows_ += batch.rows();
  bytes_ += batch.size();
  batches_.push_back(std::move(batch));
}

Batch SpillableBatches::take_all() {
  Batch all = concatenate(schema_, {});
  std::exchange(*this, SpillableBatches(schema_))
      .for_each(UINT64_MAX, [&](const Batch& batch, std::uint64_t /*first_row*/) { all = batch; });
  return all;
}

void SpillableBatches::for_each(std::uint64_t most, const Visit& visit) const {
  std::uint64_t first_row = 0;
  for (auto next = batches_.begin(); next != batches_.end();) {
    std::vector<Batch> parts;
    for (std::uint64_t bytes = 0; next != batches_.end(); ++next) {
      bytes += working_set_of(next->rows(), next->size());
      if (bytes > most && !parts.empty()) break;
      parts.push_back(Batch::decode(schema_, next->load()));
    }
    const Batch joined = concatenate(schema_, std::exchange(parts, {}));
    visit(joined, first_row);
    first_row += joined.rows();
  }
}

Batch SpillableBatches::rows_at(std::span<const std::uint64_t> positions) const {
  std::vector<Batch> found;
  std::uint64_t first_row = 0;
  for (const ManagedBuffer& batch : batches_) {
    const auto next = std::ranges::lower_bound(positions, first_row);
    if (next != positions.end() && *next < first_row + batch.rows()) {
      const Batch all = Batch::decode(schema_, batch.load());
      found.push_back(select_rows(all, rows_among(first_row, all.rows(), positions)));
    }
    first_row += batch.rows();
  }
  return concatenate(schema_, found);
}

std::vector<std::uint64_t> sample_positions(std::uint64_t rows, std::uint64_t count) {
  std::mt19937_64 random(rows);
  std::vector<std::uint64_t> positions(std::min(count, rows));
  for (std::size_t i = 0; i < positions.size(); ++i) {
    const std::uint64_t start = share_start(rows, positions.size(), i);
    positions[i] = start + random() % (share_start(rows, positions.size(), i + 1) - start);
  }
  return positions;
}

std::vector<RowRef> rows_among(std::uint64_t first_row, std::uint64_t rows,
                               std::span<const std::uint64_t> positions) {
  std::vector<RowRef> found;
  for (auto at = std::ranges::lower_bound(positions, first_row);
       at != positions.end() && *at - first_row < rows; ++at) {
    found.push_back({0, static_cast<std::uint32_t>(*at - first_row)});
  }
  return found;
}

}  // namespace hmr::detail
