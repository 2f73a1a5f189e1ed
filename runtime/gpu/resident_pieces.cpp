#include "gpu/resident_pieces.hpp"

#include "data/select_rows.hpp"
#include "gpu/download.hpp"

namespace hmr::detail {
namespace {

// To read one piece of a ragged batch, its offsets must be fetched first, with a wait of their own.
// So a ragged batch of up to this many pieces is read whole.
constexpr std::uint64_t kMostPiecesAtOnce = 16;

}  // namespace

Batch ResidentPieces::fetch(std::uint64_t part) {
  const bool comes_whole = batch_.is_ragged() && saved_.size() <= kMostPiecesAtOnce;
  const std::scoped_lock lock(saved_[comes_whole ? 0 : part].mutex);
  std::optional<Batch>& saved = saved_[part].batch;
  if (saved) return *saved;
  const DeviceMemory in_use = memory->use();
  if (!comes_whole || saved_.size() == 1) return saved.emplace(read_rows(batch_, rows_of(part)));
  const Batch whole = read_rows(DeviceSlice::all_of(batch_));
  for (std::uint64_t i = 0; i < saved_.size(); ++i) {
    saved_[i].batch = slice_rows(whole, rows_of(i).begin, rows_of(i).end);
  }
  return saved.value_or(Batch());
}

// Each row needs a separate copy from the device, so many rows are cheaper to fetch as a piece.
Batch ResidentPieces::fetch_rows(std::uint64_t part, std::span<const RowRef> rows) {
  constexpr std::uint64_t kLeastRowsPerCopy = 32;
  const DeviceMemory in_use = memory->use();
  if (!in_use || rows.size() * kLeastRowsPerCopy > rows_of(part).size()) {
    const Batch all = fetch(part);
    return select_rows(all, rows);
  }
  std::vector<Batch> each;
  for (const RowRef ref : rows) {
    const std::uint64_t row = rows_of(part).begin + ref.row;
    each.push_back(read_rows(batch_, {row, row + 1}));
  }
  return concatenate(batch_.schema(), each);
}

}  // namespace hmr::detail
