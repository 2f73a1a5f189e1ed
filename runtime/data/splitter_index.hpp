// A branch-free search among a few sorted words. A table of equally wide cells narrows each search
// first, to a step or two if the splitters are spread evenly.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace hmr::detail {

class SplitterIndex {
 public:
  explicit SplitterIndex(std::vector<std::uint64_t> splitters = {})
      : size_(splitters.size()), padded_(std::move(splitters)) {
    if (size_ != 0) {
      least_ = padded_.front();
      shift_ = std::bit_width((padded_.back() - least_) >> kCellBits);
    }
    for (const std::uint64_t splitter : padded_) ++before_cell_[cell_of(splitter) + 1];
    first_step_ = std::bit_floor(std::ranges::max(before_cell_));
    for (std::size_t cell = 1; cell <= kCells; ++cell) before_cell_[cell] += before_cell_[cell - 1];
    padded_.resize(size_ + 2 * std::size_t{first_step_}, UINT64_MAX);
  }

  [[nodiscard]] std::span<const std::uint64_t> splitters() const { return {padded_.data(), size_}; }

  // Writes, for each word, the number of splitters that are less.
  void count_below(std::span<const std::uint64_t> words, std::uint32_t* __restrict counts) const {
    const auto count_all = [&](auto first_step) {
      for (const std::uint64_t word : words) {
        std::uint32_t below = before_cell_[cell_of(word)];
        for (std::uint32_t step = first_step; step != 0; step /= 2) {
          below += step & (0 - static_cast<std::uint32_t>(padded_[below + step - 1] < word));
        }
        *counts++ = below;
      }
    };
    first_step_ == 1 ? count_all(std::integral_constant<std::uint32_t, 1>())
                     : count_all(first_step_);
  }

 private:
  static constexpr int kCellBits = 11;
  static constexpr std::uint64_t kCells = std::uint64_t{1} << kCellBits;

  [[nodiscard]] std::size_t cell_of(std::uint64_t word) const {
    return std::min((std::max(word, least_) - least_) >> shift_, kCells - 1);
  }

  std::size_t size_;
  std::vector<std::uint64_t> padded_;
  std::vector<std::uint32_t> before_cell_ = std::vector<std::uint32_t>(kCells + 1);
  std::uint64_t least_ = 0;
  unsigned shift_ = 0;
  std::uint32_t first_step_ = 0;
};

}  // namespace hmr::detail
