#include "source/source.hpp"

#include <algorithm>

namespace hmr::detail {
namespace {

constexpr std::uint64_t kFewestBytes = std::uint64_t{4} << 10;  // less is not worth an open()
constexpr std::uint64_t kMostBytes = std::uint64_t{1} << 20;
constexpr std::uint64_t kMostRecords = std::uint64_t{1} << 20;

}  // namespace

std::uint64_t SplitSizing::bytes_per_split(std::uint64_t total_bytes) const {
  return split_bytes.value_or(
      std::clamp(total_bytes / (splits_per_worker * workers), kFewestBytes, kMostBytes));
}

std::uint64_t SplitSizing::records_per_split(std::uint64_t total_records) const {
  if (split_bytes) return std::max<std::uint64_t>(1, *split_bytes / sizeof(std::int64_t));
  return std::clamp<std::uint64_t>(total_records / (splits_per_worker * workers), 1, kMostRecords);
}

}  // namespace hmr::detail
