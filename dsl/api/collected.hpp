#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include <hmr/core/columns.hpp>
#include <hmr/cpu/arena.hpp>
#include <hmr/runtime/plan.hpp>

namespace hmr {
inline namespace HMR_SIDE {

// The result of `collect` or `take`. It owns the records and the bytes that their views point to.
template <class T>
class Collected {
  using Records = std::vector<T>;

 public:
  using value_type = T;
  using size_type = std::size_t;
  using iterator = typename Records::iterator;
  using const_iterator = typename Records::const_iterator;

  Collected() = default;
  explicit Collected(const detail::Rows& rows) {
    std::size_t size = 0;
    for (const detail::BatchView& batch : rows.batches) size += batch.rows;
    records_.reserve(size);
    for (const detail::BatchView& batch : rows.batches) {
      for (std::size_t row = 0; row < batch.rows; ++row) {
        records_.push_back(detail::read_row<T>(batch.columns, row));
      }
    }
    if constexpr (detail::kHasViews<T>) bytes_ = rows.owner;
  }

  [[nodiscard]] std::size_t size() const { return records_.size(); }
  [[nodiscard]] bool empty() const { return records_.empty(); }
  [[nodiscard]] const T* data() const { return records_.data(); }
  [[nodiscard]] const_iterator begin() const { return records_.begin(); }
  [[nodiscard]] const_iterator end() const { return records_.end(); }
  [[nodiscard]] decltype(auto) front() const& { return records_.front(); }
  [[nodiscard]] decltype(auto) back() const& { return records_.back(); }
  [[nodiscard]] decltype(auto) at(std::size_t index) const& { return records_.at(index); }
  decltype(auto) operator[](std::size_t index) const& { return records_[index]; }

  iterator begin() { return records_.begin(); }
  iterator end() { return records_.end(); }
  decltype(auto) operator[](std::size_t index) & { return records_[index]; }

  // A record that is picked from a temporary, as in `lines.take(1)[0]`, would outlive its bytes. So
  // its views point to a copy, which lives until the thread ends.
  [[nodiscard]] T front() && { return std::move(*this).at(0); }
  [[nodiscard]] T back() && { return std::move(*this).at(size() - 1); }
  T operator[](std::size_t index) && { return std::move(*this).at(index); }
  [[nodiscard]] T at(std::size_t index) && {
    if constexpr (detail::kHasViews<T>) {
      static thread_local detail::Arena picked;
      detail::keep_views(records_.at(index), picked);
    }
    return std::move(records_.at(index));
  }

  operator const Records&() const& { return records_; }
  // The vector's views would dangle once the temporary is gone. Keep the result in `auto` instead.
  operator const Records&() const&&
    requires detail::kHasViews<T>
  = delete;

  friend bool operator==(const Collected& a, const Collected& b) {
    return a.records_ == b.records_;
  }
  friend bool operator==(const Collected& a, const Records& b) { return a.records_ == b; }

  [[nodiscard]] const Records& hmr_records() const { return records_; }

 private:
  Records records_;
  std::shared_ptr<const void> bytes_;
};

}  // namespace HMR_SIDE
}  // namespace hmr
