#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include <hmr/core/columns.hpp>
#include <hmr/runtime/plan.hpp>

namespace hmr {
inline namespace HMR_SIDE {

// The records of `collect` or `take`, with the bytes that their views point at. It is read-only,
// and its copies share the records.
template <class T>
class Collected {
 public:
  using value_type = T;
  using size_type = std::size_t;
  using const_iterator = typename std::vector<T>::const_iterator;
  using iterator = const_iterator;
  using const_reference = typename std::vector<T>::const_reference;

  Collected() : Collected(detail::Rows()) {}
  explicit Collected(const detail::Rows& rows) {
    const auto shared = std::make_shared<Storage>();
    std::size_t size = 0;
    for (const detail::BatchView& batch : rows.batches) size += batch.rows;
    shared->records.reserve(size);
    for (const detail::BatchView& batch : rows.batches) {
      for (std::size_t row = 0; row < batch.rows; ++row) {
        shared->records.push_back(detail::read_row<T>(batch.columns, row));
      }
    }
    if constexpr (detail::kHasViews<T>) shared->bytes = rows.owner;
    records_ = {shared, &shared->records};
  }
  // Declared, so that a move copies and leaves no Collected without records.
  Collected(const Collected&) = default;
  Collected& operator=(const Collected&) = default;
  ~Collected() = default;

  [[nodiscard]] std::size_t size() const { return records_->size(); }
  [[nodiscard]] bool empty() const { return records_->empty(); }
  [[nodiscard]] const T* data() const { return records_->data(); }
  [[nodiscard]] const_iterator begin() const { return records_->begin(); }
  [[nodiscard]] const_iterator end() const { return records_->end(); }
  [[nodiscard]] const_reference front() const { return records_->front(); }
  [[nodiscard]] const_reference back() const { return records_->back(); }
  [[nodiscard]] const_reference at(std::size_t index) const { return records_->at(index); }
  const_reference operator[](std::size_t index) const { return (*records_)[index]; }

  // Views in a copy of the vector are valid for as long as this object.
  operator const std::vector<T>&() const { return *records_; }

  friend bool operator==(const Collected& a, const Collected& b) {
    return *a.records_ == *b.records_;
  }
  friend bool operator==(const Collected& a, const std::vector<T>& b) { return *a.records_ == b; }

  // As a capture it is compared by its records, and never copied.
  [[nodiscard]] const std::vector<T>& hmr_shared() const { return *records_; }

 private:
  struct Storage {
    std::vector<T> records;
    std::shared_ptr<const void> bytes;
  };

  std::shared_ptr<const std::vector<T>> records_;
};

}  // namespace HMR_SIDE
}  // namespace hmr
