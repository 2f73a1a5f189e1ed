#include "source/custom_source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/arithmetic.hpp"
#include "base/fault.hpp"
#include "data/batch_builder.hpp"
#include "data/select_rows.hpp"
#include "source/custom_listing.hpp"

namespace hmr::detail {
namespace {

// Twice the largest default split, so that most tasks make one batch, which is not copied again.
constexpr std::size_t kCustomBatchBytes = std::size_t{2} << 20;

class CustomSource final : public UncutSource {
 public:
  CustomSource(Channel& channel, CustomReader reader)
      : reader_(std::move(reader)), listing_(list_partitions(channel, reader_)) {}

  // An item of unknown size is treated as a record of a range is, here and in `cut`.
  std::uint64_t bytes() const override {
    std::uint64_t known = 0;
    std::uint64_t unsized_items = 0;
    for (const SourcePartition& each : listing_.partitions) {
      if (each.items != 0) known += each.bytes;
      if (each.bytes == 0) unsized_items += each.items;
    }
    return known + std::min<std::uint64_t>(unsized_items, INT64_MAX / kWord) * kWord;
  }

  void cut(const SplitSizing& sizing) override {
    const std::uint64_t total = bytes();
    const std::uint64_t bytes_per_split = sizing.bytes_per_split(total);
    const std::uint64_t items_per_split = sizing.records_per_split(total / kWord);
    splits_.clear();
    runs_.clear();
    std::vector<std::uint64_t> load(listing_.hosts.size());
    std::uint64_t first = 0;
    for (const SourcePartition& each : listing_.partitions) {
      const std::uint64_t count =
          each.bytes == 0 ? divide_up(each.items, items_per_split)
                          : std::min(each.items, divide_up(each.bytes, bytes_per_split));
      splits_.push_back({first, first + count});
      add_runs(splits_.back(), listing_.ranks_for(each), load);
      first += count;
    }
    split_bytes_ = first == 0 ? 0 : divide_up(total, first);
  }

  std::vector<SplitRun> runs() const override { return runs_; }
  std::uint64_t split_bytes() const override { return split_bytes_; }
  bool has_locations() const override { return true; }

  SplitData read(std::uint64_t split, Buffer& /*scratch*/) const override {
    const SourceTask task = task_of(split);
    std::unique_ptr<BatchBuilder> builder = take_builder();
    std::vector<Batch> batches;
    const auto keep = [&](Batch batch) { batches.push_back(std::move(batch)); };
    try {
      reader_.read(task, builder->start(reader_.schema, false, keep));
      builder->finish();
    } catch (...) {
      throw Error(fmt::format("the source read at {}: {}: {}", to_string(reader_.line),
                              name_of(task), current_fault().what));
    }
    {
      const std::scoped_lock lock(mutex_);
      idle_builders_.push_back(std::move(builder));
    }
    return {.batch = batches.size() == 1 ? batches.front() : concatenate(reader_.schema, batches)};
  }

  std::string locate(std::uint64_t split, std::uint64_t position) const override {
    return fmt::format("{}, record {}", name_of(task_of(split)), position);
  }

 private:
  // The ranks of a host take equal shares, and the remainder goes by their load so far.
  void add_runs(Partition splits, std::vector<int> ranks, std::vector<std::uint64_t>& load) {
    if (ranks.empty()) return runs_.push_back({splits});
    std::ranges::sort(ranks, {}, [&](int rank) { return std::pair(load[rank], rank); });
    for (std::size_t i = 0; i < std::min(ranks.size(), splits.size()); ++i) {
      const Partition share{splits.begin + share_start(splits.size(), ranks.size(), i),
                            splits.begin + share_start(splits.size(), ranks.size(), i + 1)};
      runs_.push_back({share, ranks[i]});
      load[ranks[i]] += share.size();
    }
  }

  SourceTask task_of(std::uint64_t split) const {
    const auto splits = std::ranges::upper_bound(splits_, split, {}, &Partition::end);
    const auto partition = static_cast<std::size_t>(splits - splits_.begin());
    const std::uint64_t items = listing_.partitions[partition].items;
    const std::uint64_t index = split - splits->begin;
    return {partition, share_start(items, splits->size(), index),
            share_start(items, splits->size(), index + 1)};
  }

  std::string name_of(const SourceTask& task) const {
    const std::string partition = listing_.name_of(task.partition);
    return task.end - task.begin == 1
               ? fmt::format("{}, item {}", partition, task.begin)
               : fmt::format("{}, items {} to {}", partition, task.begin, task.end - 1);
  }

  std::unique_ptr<BatchBuilder> take_builder() const {
    const std::scoped_lock lock(mutex_);
    if (idle_builders_.empty()) return std::make_unique<BatchBuilder>(kCustomBatchBytes);
    std::unique_ptr<BatchBuilder> builder = std::move(idle_builders_.back());
    idle_builders_.pop_back();
    return builder;
  }

  CustomReader reader_;
  CustomListing listing_;
  std::vector<Partition> splits_;  // by partition
  std::vector<SplitRun> runs_;
  std::uint64_t split_bytes_ = 0;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<BatchBuilder>> idle_builders_;
};

}  // namespace

std::shared_ptr<UncutSource> open_custom_source(Channel& channel, CustomReader reader) {
  return std::make_shared<CustomSource>(channel, std::move(reader));
}

}  // namespace hmr::detail
