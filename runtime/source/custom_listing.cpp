#include "source/custom_listing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <string_view>
#include <tuple>

#include "base/topology.hpp"
#include "net/on_all_ranks.hpp"

namespace hmr::detail {
namespace {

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

}  // namespace

std::vector<int> CustomListing::ranks_for(const SourcePartition& partition) const {
  if (partition.rank) return {*partition.rank};
  std::vector<int> ranks;
  for (int rank = 0; partition.host && rank < std::ssize(hosts); ++rank) {
    if (hosts[rank] == *partition.host) ranks.push_back(rank);
  }
  return ranks;
}

std::string CustomListing::name_of(std::size_t partition) const {
  const std::string& name = partitions[partition].name;
  return name.empty() ? fmt::format("partition {}", partition)
                      : fmt::format("partition {} ({})", partition, name);
}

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

}  // namespace hmr::detail
