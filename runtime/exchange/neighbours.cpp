#include "exchange/neighbours.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <tuple>
#include <utility>

#include "base/topology.hpp"
#include "exchange/block_store.hpp"
#include "net/collectives.hpp"

namespace hmr::detail {
namespace {

struct Probe {
  std::string host;
  BlockHandle handle;
  std::optional<std::string> failure;  // set if the rank could not write its test block

  auto fields() { return std::tie(host, handle, failure); }
};

struct ProbeResult {
  std::vector<int> mapped;  // ranks, ascending
  std::optional<std::string> why_not_all;

  auto fields() { return std::tie(mapped, why_not_all); }
};

Probe write_probe(BlockStore& block_store) {
  Probe probe{this_placement().host, {}, {}};
  try {
    probe.handle = block_store.put(Buffer::copy_of("probe"));
  } catch (const Error& error) {
    probe.failure = error.what();
  }
  return probe;
}

std::optional<std::string> why_unmapped(const BlockStore& block_store,
                                        const std::vector<Probe>& probes, int rank, int other) {
  const Probe& probe = probes[other];
  if (probe.host != probes[rank].host) {
    return fmt::format("rank {} is on {}, but rank {} is on {}", rank, probes[rank].host, other,
                       probe.host);
  }
  if (probe.failure) return probe.failure;
  try {
    std::ignore = block_store.fetch(other, {&probe.handle, 1});
    return std::nullopt;
  } catch (const Error& error) {
    return error.what();
  }
}

Neighbours probe_neighbours(Channel& channel) {
  const int rank = channel.rank();
  const std::unique_ptr<BlockStore> block_store = make_memory_block_store(rank);
  const std::vector<Probe> probes = all_gather(channel, write_probe(*block_store));

  ProbeResult mine;
  for (int other = 0; other < channel.size(); ++other) {
    if (other == rank) continue;
    std::optional<std::string> why = why_unmapped(*block_store, probes, rank, other);
    if (!why) mine.mapped.push_back(other);
    if (!mine.why_not_all) mine.why_not_all = std::move(why);
  }

  Neighbours found;
  for (const ProbeResult& each : all_gather(channel, std::move(mine))) {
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
