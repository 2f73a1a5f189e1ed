#include "sched/split_queue.hpp"

#include <algorithm>
#include <iterator>

namespace hmr::detail {

void SplitQueue::add(Partition splits) {
  if (splits.size() == 0) return;
  size_ += splits.size();
  if (const auto before = begin_by_end_.extract(splits.begin)) splits.begin = before.mapped();
  const auto after = begin_by_end_.upper_bound(splits.end);
  if (after != begin_by_end_.end() && after->second == splits.end) {
    after->second = splits.begin;
  } else {
    begin_by_end_.emplace_hint(after, splits.end, splits.begin);
  }
}

Partition SplitQueue::cut_front(std::uint64_t most) {
  auto& [end, begin] = *begin_by_end_.begin();
  const Partition taken{begin, begin + std::min(most, end - begin)};
  begin = taken.end;
  if (begin == end) begin_by_end_.erase(begin_by_end_.begin());
  size_ -= taken.size();
  return taken;
}

Partition SplitQueue::cut_back(std::uint64_t most) {
  auto last = begin_by_end_.extract(std::prev(begin_by_end_.end()));
  const Partition taken{last.key() - std::min(most, last.key() - last.mapped()), last.key()};
  last.key() = taken.begin;
  if (last.key() != last.mapped()) begin_by_end_.insert(std::move(last));
  size_ -= taken.size();
  return taken;
}

void SplitQueue::drop_from(std::uint64_t split) {
  while (!empty() && begin_by_end_.rbegin()->first > split) {
    cut_back(begin_by_end_.rbegin()->first - split);
  }
}

}  // namespace hmr::detail
