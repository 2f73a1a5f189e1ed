#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include <hmr/abi/batch.hpp>

#include <hmr/abi/stage_flow.hpp>
#include "base/buffer.hpp"

#include "data/batch.hpp"

namespace hmr::detail {

using BatchSink = std::function<void(Batch)>;

// Which columns a kernel's batches have, and where those come from.
struct Projection {
  const ColumnSet* wanted = nullptr;  // null for all
  // Set if the kernel leaves its copied columns to be gathered from `input`, by the rows' tags.
  const int* sources = nullptr;
  BatchView input{};
};

// The Output that kernels write to. One thread reuses it for batches of any schema, so its memory
// is allocated once and stays in cache.
class BatchBuilder : private Output {
 public:
  explicit BatchBuilder(std::size_t batch_bytes);

  // `sink` gets each batch as it fills up, and the last one from `finish`.
  Output& start(Schema schema, bool tagged, BatchSink sink, const Projection& projection = {},
                BatchAllocator allocate = {});
  // Announces, after `start`, the exact number of rows. Rows of a fixed width are then written
  // directly into their final memory.
  void expect(std::size_t count);
  void finish();

 private:
  struct Storage {
    Buffer values;
    Buffer offsets;
  };

  [[nodiscard]] bool is_wanted(std::size_t column) const;
  [[nodiscard]] bool is_copied(std::size_t column) const;
  void clear();
  [[nodiscard]] Batch copy_of_rows() const;
  void reserve_bytes(std::size_t column, std::size_t bytes);

  std::size_t batch_bytes_;
  Schema schema_;
  bool is_tagged_ = false;
  Projection projection_;
  BatchSink sink_;
  std::size_t most_rows_ = 0;
  std::vector<Storage> storage_;
  std::vector<OutputColumn> columns_;
  Buffer tags_;
  std::size_t expected_ = 0;
  BatchAllocator allocate_;
  Batch in_place_;
};

}  // namespace hmr::detail
