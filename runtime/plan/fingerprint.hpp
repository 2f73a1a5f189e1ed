#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "plan/node.hpp"

namespace hmr::detail {

// The hash of one part of a plan, which must be the same on all ranks.
struct Mark {
  std::string what;    // completes "the ranks differ in ..."
  std::uint64_t hash;  // of its arguments or captures

  auto fields() { return std::tie(what, hash); }
  bool operator==(const Mark&) const = default;
};

std::vector<Mark> fingerprint(const NodePtr& node);

// Returns the mark of one node, without its inputs.
Mark mark_of(const Node& node);

// Unlike schema_hash, this also covers logical types, such as the scale of a decimal.
std::uint64_t digest_of(Schema schema);
std::uint64_t digest_of(const LineageDigest& digest);

}  // namespace hmr::detail
