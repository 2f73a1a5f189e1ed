#include "gpu/load_verbatim.hpp"

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

#include "base/arithmetic.hpp"

namespace hmr::detail {
namespace {

// A warp copies this much text, so that a task of a few megabytes fills a GPU.
constexpr std::size_t kTextPieceBytes = std::size_t{8} << 10;
// Copying this many unused bytes is quicker than starting another copy.
constexpr std::ptrdiff_t kWidestGap = std::ptrdiff_t{64} << 10;

constexpr ColumnType kBytesColumn{ElementKind::kChar, 1, ColumnType::kVariable};

struct SplitBytes {
  Buffer scratch;
  TextInput read{};
  bool is_pinned = true;               // false if a long line has made the scratch buffer grow
  std::vector<std::uint32_t> lines{};  // of each piece
  std::size_t uploaded_at = 0;
};

// Counters of one byte let the compiler count sixteen bytes or more at a time.
std::uint32_t count_byte(std::string_view text, char byte) {
  constexpr std::size_t kRun = 128;
  std::uint32_t total = 0;
  for (; text.size() >= kRun; text.remove_prefix(kRun)) {
    std::uint8_t found = 0;
#pragma omp simd reduction(+ : found)
    for (std::size_t i = 0; i < kRun; ++i) found += text[i] == byte ? 1 : 0;
    total += found;
  }
  return total + std::ranges::count(text, byte);
}

// Lines are counted while they are in the CPU's cache, which saves the task a wait for the GPU.
std::vector<SplitBytes> read_splits(StreamSlot& stream_slot, const Source& source,
                                    VerbatimFormat format, Partition splits) {
  const std::size_t stride = round_up(format.scratch_bytes, Buffer::kAlignment);
  std::byte* const pinned = stream_slot.pinned_input(stride * splits.size()).data();
  std::vector<SplitBytes> all(splits.size());
  stream_slot.gpu().in_parallel(all.size(), [&](std::size_t i) {
    SplitBytes& split = all[i];
    std::byte* const own = pinned + i * stride;
    split.scratch = Buffer::on_host({std::shared_ptr<void>(), own}, stride);
    split.read = source.read_verbatim(splits.begin + i, split.scratch);
    split.is_pinned = split.scratch.data() == own;
    const std::string_view text(split.read.data, format.row_bytes == 0 ? split.read.size : 0);
    for (std::size_t at = 0; at < text.size(); at += kTextPieceBytes) {
      split.lines.push_back(count_byte(text.substr(at, kTextPieceBytes), split.read.newline));
    }
  });
  std::erase_if(all, [](const SplitBytes& split) { return split.read.size == 0; });
  return all;
}

// Splits that are adjacent in pinned memory are uploaded in one copy, with the gaps between them.
Async<std::byte*> upload_splits(StreamSlot& stream_slot, std::span<SplitBytes> splits) {
  struct Run {
    const char* begin;
    const char* end;
    std::size_t uploaded_at;
    bool is_pinned;
  };
  std::vector<Run> runs;
  std::size_t size = 0;
  for (SplitBytes& split : splits) {
    const char* const begin = split.read.data;
    if (runs.empty() || !runs.back().is_pinned || !split.is_pinned ||
        begin - runs.back().end > kWidestGap) {
      runs.push_back({begin, begin, round_up(size, Buffer::kAlignment), split.is_pinned});
    }
    runs.back().end = begin + split.read.size;
    split.uploaded_at = runs.back().uploaded_at + (begin - runs.back().begin);
    size = split.uploaded_at + split.read.size;
  }
  auto* const uploaded = stream_slot.allocate_array<std::byte>(size);
  for (const Run& run : runs) {
    const HostPart part{reinterpret_cast<std::byte*>(const_cast<char*>(run.begin)),
                        static_cast<std::size_t>(run.end - run.begin)};
    if (run.is_pinned) {
      stream_slot.stream().copy(uploaded + run.uploaded_at, part.data, part.size);
      stream_slot.gpu().traffic.host_to_device_bytes += part.size;
    } else {
      co_await stream_slot.upload(uploaded + run.uploaded_at, {&part, 1});
    }
  }
  co_return uploaded;
}

Async<DeviceBatch> join_text(StreamSlot& stream_slot, std::span<const SplitBytes> splits,
                             const std::byte* uploaded) {
  std::vector<TextPiece> pieces;
  std::array<std::uint64_t, 1> size{};
  std::uint64_t lines = 0;
  for (const SplitBytes& split : splits) {
    for (std::size_t i = 0; i < split.lines.size(); ++i) {
      const std::size_t at = i * kTextPieceBytes;
      const auto bytes =
          static_cast<std::uint32_t>(std::min(split.read.size - at, kTextPieceBytes));
      pieces.push_back(
          {uploaded + split.uploaded_at + at, size[0], lines, bytes, split.read.newline});
      size[0] += bytes;
      lines += split.lines[i];
    }
  }
  const DeviceBatch batch = allocate_batch(stream_slot, {{&kBytesColumn, 1}, lines, size});
  co_await stream_slot.join_lines(pieces, batch.columns[0].values, batch.columns[0].offsets);
  co_return batch;
}

Async<DeviceBatch> join_rows(StreamSlot& stream_slot, std::span<const SplitBytes> splits,
                             const std::byte* uploaded, std::uint64_t row_bytes) {
  std::array<std::uint64_t, 1> size{};
  for (const SplitBytes& split : splits) size[0] += split.read.size;
  const RowBytes uniform = row_bytes;
  const DeviceBatch batch =
      allocate_batch(stream_slot, {{&kBytesColumn, 1}, size[0] / row_bytes, size}, {&uniform, 1});
  std::vector<Segment> segments;
  std::byte* to = batch.columns[0].values;
  for (const SplitBytes& split : splits) {
    segments.push_back({to, uploaded + split.uploaded_at, split.read.size});
    to += split.read.size;
  }
  co_await stream_slot.copy_segments(segments);
  co_return batch;
}

}  // namespace

Async<DeviceBatch> load_verbatim(StreamSlot& stream_slot, const Source& source,
                                 VerbatimFormat format, Partition splits) {
  std::vector<SplitBytes> all = read_splits(stream_slot, source, format, splits);
  const std::byte* const uploaded = co_await upload_splits(stream_slot, all);
  if (format.row_bytes == 0) co_return co_await join_text(stream_slot, all, uploaded);
  co_return co_await join_rows(stream_slot, all, uploaded, format.row_bytes);
}

}  // namespace hmr::detail
