#include "source/source.hpp"

#include <algorithm>

#include "data/select_rows.hpp"

namespace hmr::detail {
namespace {

constexpr std::uint64_t kFewestBytes = std::uint64_t{4} << 10;  // less is not worth an open()
constexpr std::uint64_t kMostBytes = std::uint64_t{1} << 20;
constexpr std::uint64_t kMostRecords = std::uint64_t{1} << 20;

}  // namespace

void Source::stream(std::uint64_t split, Buffer& scratch, const ChunkVisitor& visit) const {
  const Locate in_split = [&](std::uint64_t position) { return locate(split, position); };
  visit(read(split, scratch), has_locations() ? in_split : Locate());
}

SplitData Source::read_chunks(Schema schema, std::uint64_t split, Buffer& scratch) const {
  std::vector<Batch> chunks;
  stream(split, scratch, [&](const SplitData& chunk, const Locate& /*locate*/) {
    if (chunk.batch) chunks.push_back(*chunk.batch);
  });
  return {.batch = concatenate(schema, chunks)};
}

std::uint64_t UncutSource::guess_rows() const {
  constexpr std::uint64_t kUsualRowBytes = 64;
  return bytes() / (is_generated() ? sizeof(std::int64_t) : kUsualRowBytes);
}

std::uint64_t SplitSizing::bytes_per_split(std::uint64_t total_bytes) const {
  return split_bytes.value_or(
      std::clamp(total_bytes / (splits_per_worker * workers), kFewestBytes, kMostBytes));
}

std::uint64_t SplitSizing::records_per_split(std::uint64_t total_records) const {
  if (split_bytes) return std::max<std::uint64_t>(1, *split_bytes / sizeof(std::int64_t));
  return std::clamp<std::uint64_t>(total_records / (splits_per_worker * workers), 1, kMostRecords);
}

}  // namespace hmr::detail
