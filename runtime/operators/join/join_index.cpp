#include "operators/join/join_index.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include <hmr/runtime/error.hpp>

#include "base/arithmetic.hpp"

namespace hmr::detail {
namespace {

std::vector<std::uint32_t> first_rows_of(std::span<const Batch> batches) {
  std::vector<std::uint32_t> first_rows{0};
  for (const Batch& batch : batches) {
    if (batch.rows() >= JoinIndex::kNoMatch / 2 - first_rows.back()) {
      throw Error("the indexed side of a join must have fewer than 2^31 records on a rank");
    }
    first_rows.push_back(first_rows.back() + batch.rows());
  }
  return first_rows;
}

}  // namespace

JoinIndex::JoinIndex(Schema schema, std::vector<Batch> batches, const Keying& keying,
                     const ParallelFor& in_parallel)
    : keying_(keying),
      batches_(std::move(batches)),
      first_rows_(first_rows_of(batches_)),
      table_(make_table(in_parallel)) {
  for (std::uint32_t batch = 0; batch < batches_.size(); ++batch) {
    batch_of_block_.resize(divide_up(first_rows_[batch + 1], kBlockRows), batch);
  }
  std::atomic<bool> has_repeats = false;
  in_parallel(batches_.size(), [&](std::size_t batch) {
    if (!table_.insert(words_of(batches_[batch]), first_rows_[batch])) has_repeats = true;
  });
  if (table_.number_words()) {
    in_parallel(batches_.size(), [&](std::size_t batch) {
      if (!has_repeats) table_.set_rows(words_of(batches_[batch]), first_rows_[batch]);
    });
  }
  if (has_repeats) chain_rows(in_parallel);
  batches_.push_back(blank_row(schema));
  directory_ = std::make_unique<ColumnDirectory>(batches_);
}

std::uint64_t JoinIndex::bytes() const {
  std::uint64_t bytes = table_.bytes() + next_.size() * sizeof(std::uint32_t);
  for (const Batch& batch : batches_) bytes += batch.bytes().size();
  return bytes;
}

std::vector<std::uint64_t> JoinIndex::words_of(const Batch& batch) const {
  std::vector<std::uint64_t> words(batch.rows());
  keying_.words(batch.view(), words.data());
  return words;
}

WordTable JoinIndex::make_table(const ParallelFor& in_parallel) const {
  if (keying_.equal != nullptr || rows() == 0) return {rows(), 0, UINT64_MAX};
  std::vector<std::uint64_t> least(batches_.size(), UINT64_MAX);
  std::vector<std::uint64_t> most(batches_.size());
  in_parallel(batches_.size(), [&](std::size_t batch) {
    std::uint64_t low = UINT64_MAX;
    std::uint64_t high = 0;
    for (const std::uint64_t word : words_of(batches_[batch])) {
      low = std::min(low, word);
      high = std::max(high, word);
    }
    least[batch] = low;
    most[batch] = high;
  });
  return {rows(), std::ranges::min(least), std::ranges::max(most)};
}

// Each thread links the rows of its own range of slots, from the last row to the first, so that
// every chain is in the order of the rows.
void JoinIndex::chain_rows(const ParallelFor& in_parallel) {
  constexpr std::uint32_t kRowsPerThread = 1 << 16;
  constexpr std::uint32_t kMostThreads = 4;  // each reads the slots of all rows
  std::vector<std::uint32_t> slots(rows());
  in_parallel(batches_.size(), [&](std::size_t batch) {
    table_.find_slots(words_of(batches_[batch]), slots.data() + first_rows_[batch]);
  });
  table_.clear_rows();
  next_.resize(rows());
  const std::uint32_t threads = std::clamp(rows() / kRowsPerThread, 1U, kMostThreads);
  in_parallel(threads, [&](std::size_t thread) {
    const std::uint64_t first = share_start(table_.slots(), threads, thread);
    const std::uint64_t count = share_start(table_.slots(), threads, thread + 1) - first;
    for (std::uint32_t row = rows(); row-- > 0;) {
      if (slots[row] - first < count) next_[row] = table_.exchange_row(slots[row], row);
    }
  });
}

std::uint32_t JoinIndex::first_equal(std::uint32_t candidate, const Batch& probe,
                                     std::uint32_t row) const {
  for (; candidate != kNoMatch; candidate = next_.empty() ? kNoMatch : next_[candidate]) {
    const RowRef indexed = locate(candidate);
    if (keying_.equal(probe.view(), row, batches_[indexed.batch].view(), indexed.row)) break;
  }
  return candidate;
}

// The first pass compares only words, and the second the keys. Each then has many independent loads
// in flight.
std::vector<std::uint32_t> JoinIndex::first_matches(const Batch& probe) const {
  std::vector<std::uint32_t> matches(probe.rows());
  table_.find_rows(words_of(probe), matches.data());
  for (std::uint32_t row = 0; keying_.equal != nullptr && row < matches.size(); ++row) {
    matches[row] = first_equal(matches[row], probe, row);
  }
  return matches;
}

}  // namespace hmr::detail
