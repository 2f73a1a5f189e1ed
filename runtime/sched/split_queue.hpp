// A set of splits, kept as runs. Each call takes O(log runs).
#pragma once

#include <cstdint>
#include <map>

#include "sched/partition.hpp"

namespace hmr::detail {

class SplitQueue {
 public:
  // The queue must not hold any of these splits already.
  void add(Partition splits);
  // Both remove up to `most` splits of one run, and need a queue that is not empty.
  Partition cut_front(std::uint64_t most);
  Partition cut_back(std::uint64_t most);
  void drop_from(std::uint64_t split);

  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }

 private:
  std::map<std::uint64_t, std::uint64_t> begin_by_end_;
  std::uint64_t size_ = 0;
};

}  // namespace hmr::detail
