#include "source/custom_source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <mutex>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>

#include "base/arithmetic.hpp"
#include "base/fault.hpp"
#include "base/topology.hpp"
#include "data/batch_builder.hpp"
#include "data/select_rows.hpp"
#include "net/on_all_ranks.hpp"

namespace hmr::detail {
namespace {

// Twice the largest default split, so that most tasks make one batch, which is not copied again.
constexpr std::size_t kCustomBatchBytes = std::size_t{2} << 20;

// The partitions of a program's own source, which all ranks agree on and can run.
struct CustomListing {
  std::vector<SourcePartition> partitions;
  std::vector<std::string> hosts;  // by rank

  // The ranks that may read a partition; none if any may.
  [[nodiscard]] std::vector<int> ranks_for(const SourcePartition& partition) const {
    if (partition.rank) return {*partition.rank};
    std::vector<int> ranks;
    for (int rank = 0; partition.host && rank < std::ssize(hosts); ++rank) {
      if (hosts[rank] == *partition.host) ranks.push_back(rank);
    }
    return ranks;
  }

  // Names a partition for messages, as in "partition 3 ('east')".
  [[nodiscard]] std::string name_of(std::size_t partition) const {
    const std::string& name = partitions[partition].name;
    return name.empty() ? fmt::format("partition {}", partition)
                        : fmt::format("partition {} ({})", partition, name);
  }
};

// A rank's list of partitions may be long, so it sends the other ranks only this summary.
struct ListDigest {
  std::string host;
  std::size_t hash = 0;

  auto fields() { return std::tie(host, hash); }
};

struct Description : SourcePartition {
  auto fields() { return std::tie(name, items, bytes, rank, host); }
  bool operator==(const Description& other) const {
    return name == other.name && items == other.items && bytes == other.bytes &&
           rank == other.rank && host == other.host;
  }
};

std::vector<Description> descriptions_of(const std::vector<SourcePartition>& partitions) {
  std::vector<Description> all;
  all.reserve(partitions.size());
  for (const SourcePartition& each : partitions) all.push_back({each});
  return all;
}

std::string in_words(const SourcePartition& partition) {
  std::string text = fmt::format("{} with {} items in {} bytes", in_quotes(partition.name),
                                 partition.items, partition.bytes);
  if (partition.rank) text += fmt::format(" on rank {}", *partition.rank);
  if (partition.host) text += " on host " + in_quotes(*partition.host);
  return text;
}

// Collective. The lists of rank 0 and of `other` are known to differ.
std::string find_difference(Channel& channel, const CustomListing& listing, int other) {
  const bool is_compared = channel.rank() == 0 || channel.rank() == other;
  const auto lists = all_gather(
      channel, is_compared ? descriptions_of(listing.partitions) : std::vector<Description>());
  const std::vector<Description>& first = lists[0];
  const std::vector<Description>& second = lists[other];
  if (first.size() != second.size()) {
    return fmt::format("rank 0 describes {} partitions, but rank {} describes {}", first.size(),
                       other, second.size());
  }
  const auto [ours, theirs] = std::ranges::mismatch(first, second);
  return fmt::format("for rank 0 partition {} is {}, but for rank {} it is {}",
                     ours - first.begin(), in_words(*ours), other, in_words(*theirs));
}

std::optional<std::string> why_unplaceable(const SourcePartition& partition,
                                           const std::vector<std::string>& hosts) {
  const auto& [name, items, bytes, rank, host] = partition;
  if (rank && (*rank < 0 || *rank >= std::ssize(hosts))) {
    return fmt::format("must run on rank {}, but the job's last rank is {}", *rank,
                       hosts.size() - 1);
  }
  if (rank && host && hosts[*rank] != *host) {
    return fmt::format("must run on rank {} and on host {}, but that rank is on {}", *rank,
                       in_quotes(*host), in_quotes(hosts[*rank]));
  }
  if (host && std::ranges::find(hosts, *host) == hosts.end()) {
    return fmt::format("must run on host {}, but no rank is there; rank 0 is on {}",
                       in_quotes(*host), in_quotes(hosts[0]));
  }
  return std::nullopt;
}

std::optional<std::string> find_impossible(const CustomListing& listing) {
  // Sums stay below this, so that they cannot wrap and a negative size is noticed.
  constexpr std::uint64_t kMost = INT64_MAX;
  std::uint64_t items = 0;
  std::uint64_t bytes = 0;
  for (std::size_t index = 0; index < listing.partitions.size(); ++index) {
    const SourcePartition& partition = listing.partitions[index];
    if (const auto why = why_unplaceable(partition, listing.hosts)) {
      return fmt::format("{} {}", listing.name_of(index), *why);
    }
    if (partition.items > kMost - items || partition.bytes > kMost - bytes) {
      return fmt::format("{} has {} items in {} bytes, which takes the source to 2^63 or beyond",
                         listing.name_of(index), partition.items, partition.bytes);
    }
    items += partition.items;
    bytes += partition.bytes;
  }
  return std::nullopt;
}

// Collective. An error on any rank is thrown as the same hmr::Error on all ranks.
CustomListing list_partitions(Channel& channel, const CustomReader& reader) {
  const auto error = [&](const std::string& why) {
    return Error(fmt::format("the source read at {}: {}", to_string(reader.line), why));
  };
  CustomListing listing;
  const std::vector<ListDigest> digests = gather_from_all_ranks(channel, [&] {
    try {
      listing.partitions = reader.partitions();
    } catch (...) {
      throw error(fmt::format("rank {} cannot list the partitions: {}", channel.rank(),
                              current_fault().what));
    }
    const Buffer list = pack(descriptions_of(listing.partitions));
    return ListDigest{this_placement().host, std::hash<std::string_view>()(list.text())};
  });
  for (int rank = 0; rank < channel.size(); ++rank) {
    if (digests[rank].hash != digests[0].hash) throw error(find_difference(channel, listing, rank));
    listing.hosts.push_back(digests[rank].host);
  }
  if (const auto why = find_impossible(listing)) throw error(*why);
  return listing;
}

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
