// Decides, between a worker's tasks, whether its combiner is worth its time.
//
// While the combiner is off, one key in 64 still goes through a table of a 64th of the size. That
// sample shows what the whole table would do, so the combiner comes back when keys start to repeat.
//
// If equal keys come together, as in a sorted file, a table that fits in the cache finds as many of
// them as a large one. That shows in a share of new keys that is low, but does not fall as the
// table grows. The table is then kept small, for as long as that share stays low.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <hmr/abi/kernel.hpp>

namespace hmr::detail {

class CombinerSwitch {
 public:
  CombinerSwitch(std::size_t memory_limit, bool is_on)
      : memory_limit_(memory_limit), is_on_(is_on) {}

  [[nodiscard]] bool is_on() const { return is_on_; }
  [[nodiscard]] std::uint64_t bypass_mask() const {
    return is_on_ ? 0 : (kSampling - 1) << kFirstSampleBit;
  }
  [[nodiscard]] std::size_t table_bytes() const {
    return is_small_ ? std::min(kSmallBytes, memory_limit_)
                     : memory_limit_ / (is_on_ ? 1 : kSampling);
  }

  // Returns true if the combiner has been switched. Its table must then be flushed and recreated.
  bool review(const Combined& task);

 private:
  static constexpr std::uint64_t kSampling = 64;
  static constexpr unsigned kFirstSampleBit = 26;  // above a bucket's bits, and below a slot's

  static constexpr std::size_t kSmallBytes = std::size_t{256} << 10;

  // Returns true if the table is to change its size.
  bool review_size();

  std::size_t memory_limit_;
  bool is_on_;
  bool is_small_ = false;
  bool may_shrink_ = true;
  // The counts at the time when the table had its first few keys.
  std::uint64_t early_pairs_ = 0;
  std::uint64_t early_keys_ = 0;
  unsigned comebacks_ = 0;
  std::uint64_t pairs_ = 0;
  std::uint64_t new_keys_ = 0;
};

}  // namespace hmr::detail
