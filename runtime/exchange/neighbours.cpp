#include "exchange/neighbours.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <tuple>
#include <utility>

#include "base/topology.hpp"
#include "exchange/memory_block_store.hpp"
#include "net/collectives.hpp"

namespace hmr::detail {
namespace {

struct Beacon {
  std::string host;
  BlockHandle receipt;
  std::optional<std::string> failure;  // set if the rank could not write its test block

  auto fields() { return std::tie(host, receipt, failure); }
};

struct Sighting {
  std::vector<int> mapped;  // ranks, ascending
  std::optional<std::string> why_not_all;

  auto fields() { return std::tie(mapped, why_not_all); }
};

Beacon light_beacon(BlockStore& block_store) {
  Beacon beacon{this_placement().host, {}, {}};
  try {
    beacon.receipt = block_store.put(Buffer::copy_of("beacon"));
  } catch (const Error& error) {
    beacon.failure = error.what();
  }
  return beacon;
}

std::optional<std::string> why_unmapped(const BlockStore& block_store,
                                        const std::vector<Beacon>& beacons, int rank, int other) {
  const Beacon& beacon = beacons[other];
  if (beacon.host != beacons[rank].host) {
    return fmt::format("rank {} is on {}, but rank {} is on {}", rank, beacons[rank].host, other,
                       beacon.host);
  }
  if (beacon.failure) return beacon.failure;
  try {
    std::ignore = block_store.fetch(other, {&beacon.receipt, 1});
    return std::nullopt;
  } catch (const Error& error) {
    return error.what();
  }
}

Neighbours probe_neighbours(Channel& channel) {
  const int rank = channel.rank();
  const std::unique_ptr<BlockStore> block_store = make_memory_block_store(rank);
  const std::vector<Beacon> beacons = all_gather(channel, light_beacon(*block_store));

  Sighting mine;
  for (int other = 0; other < channel.size(); ++other) {
    if (other == rank) continue;
    std::optional<std::string> why = why_unmapped(*block_store, beacons, rank, other);
    if (!why) mine.mapped.push_back(other);
    if (!mine.why_not_all) mine.why_not_all = std::move(why);
  }

  Neighbours found;
  for (const Sighting& each : all_gather(channel, std::move(mine))) {
    found.maps_mine.push_back(std::ranges::binary_search(each.mapped, rank));
    found.any_share |= !each.mapped.empty();
    if (!found.why_not_all) found.why_not_all = each.why_not_all;
  }
  return found;
}

}  // namespace

const Neighbours& neighbours_of(Channel& channel) {
  std::shared_ptr<const Neighbours>& known = channel.neighbours();
  if (!known) known = std::make_shared<Neighbours>(probe_neighbours(channel));
  return *known;
}

}  // namespace hmr::detail
