// A set of a record's columns.
#pragma once

#include <cstddef>
#include <vector>

namespace hmr::detail {

class ColumnSet {
 public:
  // The default has every column, however many there are.
  ColumnSet() = default;

  static ColumnSet none() {
    ColumnSet set;
    set.has_all_ = false;
    return set;
  }

  [[nodiscard]] bool has_all() const { return has_all_; }
  [[nodiscard]] bool has(std::size_t column) const {
    return has_all_ || (column < members_.size() && members_[column]);
  }

  void add(std::size_t column) {
    if (column >= members_.size()) members_.resize(column + 1);
    members_[column] = true;
  }

  void add(const ColumnSet& other) {
    has_all_ |= other.has_all_;
    for (std::size_t column = 0; column < other.members_.size(); ++column) {
      if (other.members_[column]) add(column);
    }
  }

 private:
  bool has_all_ = true;
  std::vector<bool> members_;
};

}  // namespace hmr::detail
