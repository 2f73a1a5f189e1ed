#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "base/arithmetic.hpp"
#include "source/source.hpp"

namespace hmr::detail {

// The source of Context::range. Its arithmetic is unsigned, since a range may span more than half
// of the integers.
class IntegerSource final : public UncutSource {
 public:
  IntegerSource(std::int64_t begin, std::int64_t end)
      : begin_(static_cast<std::uint64_t>(begin)),
        size_(end > begin ? static_cast<std::uint64_t>(end) - begin_ : 0) {}

  [[nodiscard]] std::uint64_t bytes() const override {
    return std::min(size_, UINT64_MAX / kWord) * kWord;
  }

  [[nodiscard]] bool is_generated() const override { return true; }
  void cut(const SplitSizing& sizing) override { per_split_ = sizing.records_per_split(size_); }

  [[nodiscard]] std::vector<SplitRun> runs() const override {
    return {{{0, divide_up(size_, per_split_)}}};
  }

  [[nodiscard]] std::uint64_t split_bytes() const override {
    return per_split_ * sizeof(std::int64_t);
  }

  [[nodiscard]] SplitData read(std::uint64_t split, Buffer& /*scratch*/) const override {
    const std::uint64_t skipped = split * per_split_;
    SplitData data;
    data.raw.range = {static_cast<std::int64_t>(begin_ + skipped),
                      std::min(per_split_, size_ - skipped)};
    return data;
  }

 private:
  std::uint64_t begin_;
  std::uint64_t size_;
  std::uint64_t per_split_ = 1;
};

}  // namespace hmr::detail
