#include "gpu/size_estimate.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"

namespace hmr::detail {
namespace {

// A batch is not copied to shrink it unless it is half empty, so this margin costs no time.
constexpr double kMargin = 1.5;
// Small tasks vary the most, and room for them costs nothing.
constexpr std::uint64_t kSpareRows = 256;
constexpr std::uint64_t kSpareBytes = 4096;

// The estimate decays slowly, so that alternating small and large tasks do not overflow each time.
template <class T>
T recent_peak(T known, T seen) {
  return std::max(seen, known - known / 4);
}

}  // namespace

std::uint64_t SizeEstimate::rows(Yield yield, InputSize input) const {
  if (yield != Yield::kAny) return input.records;
  if (rows_per_record_) return scaled(input.records, *rows_per_record_ * kMargin) + kSpareRows;
  return 16 * input.records + input.bytes / 2 + kSpareRows;
}

std::uint64_t SizeEstimate::keys(Yield yield, InputSize input, std::uint64_t most) const {
  // Every slot is cleared and read, so the table must be small compared with the input. But a
  // flat_map, such as one that yields words, usually has many keys.
  const std::uint64_t first_guess = input.bytes / (yield == Yield::kAny ? 16 : 256);
  const std::uint64_t guess = keys_ ? *keys_ + *keys_ / 4 + kSpareRows / 4
                                    : std::min(std::max<std::uint64_t>(first_guess, 4096), most);
  return yield == Yield::kAny ? guess : std::min(guess, input.records);
}

BatchLayout SizeEstimate::output(Schema schema, std::uint64_t rows, InputSize input,
                                 std::uint64_t most_bytes) const {
  std::vector<std::uint64_t> bytes(schema.size);
  for (std::size_t i = 0; i < schema.size; ++i) {
    bytes[i] = kSpareBytes + (bytes_per_row_.empty() ? 2 * input.bytes + 16 * rows
                                                     : scaled(rows, bytes_per_row_[i] * 1.25));
  }
  const double share = std::min(ratio(most_bytes, BatchLayout(schema, rows, bytes).size()), 1.0);
  for (std::uint64_t& each : bytes) each = scaled(each, share);
  return {schema, scaled(rows, share), bytes};
}

std::size_t SizeEstimate::lane_bytes(const RowKernel& kernel, InputSize input) const {
  const std::uint64_t record_bytes = input.bytes / std::max<std::uint64_t>(input.records, 1);
  const std::uint64_t first_guess =
      std::max<std::uint64_t>(4 * kernel.lane_bytes, 256) + 2 * record_bytes;
  return std::max(lane_bytes_, kernel.yield == Yield::kAny ? first_guess : kernel.lane_bytes);
}

std::uint64_t SizeEstimate::arena_bytes(InputSize input) const {
  return kSpareBytes + (arena_used_ ? 2 * *arena_used_ : input.bytes);
}

void SizeEstimate::note_output(InputSize input, const BatchLayout& output) {
  if (input.records == 0) return;
  rows_per_record_ = recent_peak(rows_per_record_.value_or(0), ratio(output.rows(), input.records));
  if (output.rows() == 0) return;
  bytes_per_row_.resize(output.schema().size);
  for (std::size_t i = 0; i < bytes_per_row_.size(); ++i) {
    bytes_per_row_[i] = recent_peak(bytes_per_row_[i], ratio(output.values(i).size, output.rows()));
  }
}

// The keys may change, so the blocks' tables get another try after some tasks.
void SizeEstimate::note_keys(std::uint64_t keys, bool block_tables_have_failed) {
  constexpr unsigned kTasksBetweenTries = 16;
  if (block_tables_have_failed) {
    tasks_without_block_tables_ = kTasksBetweenTries;
  } else if (tasks_without_block_tables_ != 0) {
    tasks_without_block_tables_ =
        keys < keys_.value_or(0) / 2 ? 0 : tasks_without_block_tables_ - 1;
  }
  keys_ = recent_peak(keys_.value_or(0), keys);
}

// A record that overflows stalls its warp, but larger buffers leave room for fewer warps.
void SizeEstimate::note_overflows(InputSize input, std::uint64_t repeated, std::size_t lane_bytes) {
  if (repeated > input.records / (4 * kWarpLanes)) lane_bytes_ = 2 * lane_bytes;
  if (repeated == 0) lane_bytes_ -= lane_bytes_ / 32;
}

}  // namespace hmr::detail
