// What one worker does with a pile that is too large for its memory: it divides it on disk, again
// and again, until each part fits.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include <hmr/abi/kernel.hpp>

#include "data/select_rows.hpp"
#include "memory/spillable_batches.hpp"

namespace hmr::detail {

class ExternalPartitioner {
 public:
  using Choose = std::function<std::vector<std::uint32_t>(const Batch&, std::uint64_t first_row)>;
  using VisitSorted = std::function<void(const Batch&, std::span<const RowRef>)>;
  // The piles are those of the sides. They have one key, and are too large, or else they fit.
  using VisitKeys = std::function<void(std::vector<SpillableBatches>&, bool is_one_key)>;

  ExternalPartitioner(BufferManager& buffer_manager, std::uint64_t bytes)
      : buffer_manager_(buffer_manager), bytes_(bytes) {}

  [[nodiscard]] BufferManager& buffer_manager() const { return buffer_manager_; }
  // Of what passes through, beside what is being held.
  [[nodiscard]] std::uint64_t passing_load() const { return bytes_ / 4; }
  // Into how many parts to divide what is `times` too large.
  static std::size_t parts_for(std::uint64_t times);
  // How many of these rows make a sample for so many parts.
  [[nodiscard]] std::uint64_t sample_size(std::uint64_t rows, std::uint64_t bytes,
                                          std::size_t parts) const;

  // `choose` gives each row's part. The rows keep their order.
  [[nodiscard]] std::vector<SpillableBatches> divide(SpillableBatches pile, std::size_t parts,
                                                     const Choose& choose) const;

  // Visits all rows, ascending. Equal keys keep their order.
  void sort(SpillableBatches pile, const Ordering& ordering, const VisitSorted& visit) const;

  // Visits each key's rows of all sides together, ascending by the keys' hashes. Only the first
  // `held_sides` need fit.
  void part_keys(std::vector<SpillableBatches> sides, std::size_t held_sides, const Keying& keying,
                 const VisitKeys& visit) const;

 private:
  struct Parting;

  BufferManager& buffer_manager_;
  std::uint64_t bytes_;
};

}  // namespace hmr::detail
