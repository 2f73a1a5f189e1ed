#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <hmr/runtime/source.hpp>

#include "net/channel.hpp"

namespace hmr::detail {

// The partitions of a program's own source, which all ranks agree on and can run.
struct CustomListing {
  std::vector<SourcePartition> partitions;
  std::vector<std::string> hosts;  // by rank

  // The ranks that may read a partition; none if any may.
  [[nodiscard]] std::vector<int> ranks_for(const SourcePartition& partition) const;
  // Names a partition for messages, as in "partition 3 ('east')".
  [[nodiscard]] std::string name_of(std::size_t partition) const;
};

// Collective. An error on any rank is thrown as the same hmr::Error on all ranks.
CustomListing list_partitions(Channel& channel, const CustomReader& reader);

}  // namespace hmr::detail
