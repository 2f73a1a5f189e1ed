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

class Workroom {
 public:
  using Choose = std::function<std::vector<std::uint32_t>(const Batch&, std::uint64_t first_row)>;
  using VisitSorted = std::function<void(const Batch&, std::span<const RowRef>)>;
  // The piles are those of the sides. They have one key, and are too large, or else they fit.
  using VisitKeys = std::function<void(std::vector<Pile>&, bool is_one_key)>;

  Workroom(Stash& stash, std::uint64_t bytes) : stash_(stash), bytes_(bytes) {}

  [[nodiscard]] Stash& stash() const { return stash_; }
  // Of what passes through, beside what is being held.
  [[nodiscard]] std::uint64_t passing_load() const { return bytes_ / 4; }
  // Into how many parts to divide what is `times` too large.
  static std::size_t parts_for(std::uint64_t times);
  // How many of these rows make a sample for so many parts.
  [[nodiscard]] std::uint64_t sample_size(std::uint64_t rows, std::uint64_t bytes,
                                          std::size_t parts) const;

  // `choose` gives each row's part. The rows keep their order.
  [[nodiscard]] std::vector<Pile> divide(Pile pile, std::size_t parts, const Choose& choose) const;

  // Visits all rows, ascending. Equal keys keep their order.
  void sort(Pile pile, const Ordering& ordering, const VisitSorted& visit) const;

  // Visits each key's rows of all sides together, ascending by the keys' hashes. Only the first
  // `held_sides` need fit.
  void part_keys(std::vector<Pile> sides, std::size_t held_sides, const Keying& keying,
                 const VisitKeys& visit) const;

 private:
  struct Parting;

  Stash& stash_;
  std::uint64_t bytes_;
};

}  // namespace hmr::detail
