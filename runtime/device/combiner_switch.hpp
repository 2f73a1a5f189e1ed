// Decides, between a worker's tasks, whether its combiner is worth its time.
//
// While the combiner is off, one key in 64 still goes through a table of a 64th of the size. That
// sample shows what the whole table would do, so the combiner comes back when keys start to repeat.
#pragma once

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
  [[nodiscard]] std::size_t table_bytes() const { return memory_limit_ / (is_on_ ? 1 : kSampling); }

  // Returns true if the combiner has been switched. Its table must then be flushed and recreated.
  bool review(const Combined& task);

 private:
  static constexpr std::uint64_t kSampling = 64;
  static constexpr unsigned kFirstSampleBit = 26;  // above a bucket's bits, and below a slot's

  std::size_t memory_limit_;
  bool is_on_;
  unsigned comebacks_ = 0;
  std::uint64_t pairs_ = 0;
  std::uint64_t new_keys_ = 0;
};

}  // namespace hmr::detail
