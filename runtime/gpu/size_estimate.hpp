// Guesses the sizes that a stage's kernels learn only by running: those of the output, the hash
// table and the buffers. A guess is based on the stage's earlier tasks on this GPU, or else is
// generous. A guess that is too small costs a second run, and never gives a wrong result.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <hmr/abi/device_kernel.hpp>

#include "data/batch_layout.hpp"

namespace hmr::detail {

struct InputSize {
  std::uint64_t records;
  std::uint64_t bytes;
};

class SizeEstimate {
 public:
  // Guesses how many rows steps with this yield will produce.
  [[nodiscard]] std::uint64_t rows(Yield yield, InputSize input) const;
  // Guesses their distinct keys. `most` caps a guess that has no earlier task to rely on.
  [[nodiscard]] std::uint64_t keys(Yield yield, InputSize input, std::uint64_t most) const;
  // Whether thread blocks should have their own tables, which pays only if keys repeat often.
  [[nodiscard]] bool wants_block_tables() const { return tasks_without_block_tables_ == 0; }
  // Returns a layout for so many rows, scaled down to about `most_bytes` if it would be larger.
  [[nodiscard]] BatchLayout output(Schema schema, std::uint64_t rows, InputSize input,
                                   std::uint64_t most_bytes) const;
  // What a lane's rows will take in its buffer.
  [[nodiscard]] std::size_t lane_bytes(const RowKernel& kernel, InputSize input) const;
  [[nodiscard]] std::uint64_t arena_bytes(InputSize input) const;

  void note_output(InputSize input, const BatchLayout& output);
  void note_keys(std::uint64_t keys, bool block_tables_have_failed);
  // `repeated` records have overflowed buffers of `lane_bytes`.
  void note_overflows(InputSize input, std::uint64_t repeated, std::size_t lane_bytes);
  void note_arena(std::uint64_t used) { arena_used_ = used; }

 private:
  std::optional<double> rows_per_record_;
  std::vector<double> bytes_per_row_;  // by column; empty until there has been a row
  std::optional<std::uint64_t> keys_;
  std::optional<std::uint64_t> arena_used_;
  std::size_t lane_bytes_ = 0;
  unsigned tasks_without_block_tables_ = 0;  // how many more tasks
};

}  // namespace hmr::detail
