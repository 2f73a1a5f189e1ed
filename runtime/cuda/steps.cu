#include "cuda/launch.cuh"

namespace hmr::detail::steps {
namespace {

HMR_KERNEL increment_words(HMR_ARGUMENT IncrementWords task) {
  for (std::uint64_t i = grid_thread(); i < task.count; i += grid_threads()) ++task.words[i];
}

template <class Unit>
__device__ void copy_units(const Segment& segment) {
  const auto* __restrict__ from = reinterpret_cast<const Unit*>(segment.from);
  auto* __restrict__ to = reinterpret_cast<Unit*>(segment.to);
#pragma unroll 4
  for (std::uint64_t i = threadIdx.x; i < segment.bytes / sizeof(Unit); i += blockDim.x) {
    to[i] = from[i];
  }
}

__device__ void write_words(const Segment& segment) {
  const auto* from = reinterpret_cast<const std::uint64_t*>(segment.from);
  auto* to = reinterpret_cast<std::uint64_t*>(segment.to);
  for (std::uint64_t i = threadIdx.x; i < segment.bytes / kWord; i += blockDim.x) {
    to[i] = segment.shift + (from != nullptr ? from[i] : i * segment.step);
  }
}

// A block copies one segment at a time. It fetches the descriptor once, since that lies in host
// memory.
HMR_KERNEL copy_each(const Segment* segments, std::uint64_t count) {
  __shared__ std::uint64_t fetched[sizeof(Segment) / kWord];
  for (std::uint64_t i = blockIdx.x; i < count; i += gridDim.x) {
    __syncthreads();
    if (threadIdx.x < sizeof(Segment) / kWord) {
      fetched[threadIdx.x] = reinterpret_cast<const std::uint64_t*>(segments + i)[threadIdx.x];
    }
    __syncthreads();
    Segment segment;
    memcpy(&segment, fetched, sizeof(segment));
    const std::uint64_t alignment = reinterpret_cast<std::uintptr_t>(segment.to) |
                                    reinterpret_cast<std::uintptr_t>(segment.from) | segment.bytes;
    if (segment.from == nullptr || segment.shift != 0) {
      write_words(segment);
    } else if (alignment % 16 == 0) {
      copy_units<uint4>(segment);
    } else if (alignment % 8 == 0) {
      copy_units<std::uint64_t>(segment);
    } else if (alignment % 4 == 0) {
      copy_units<std::uint32_t>(segment);
    } else {
      copy_units<std::byte>(segment);
    }
  }
}

// A warp takes a piece at a time, and a lane one byte in 32, with several loads under way at once.
HMR_KERNEL copy_and_mark_lines(const TextPiece* pieces, std::uint64_t count, std::byte* text,
                               std::uint64_t* offsets) {
  constexpr unsigned kLoads = 8;
  if (grid_thread() == 0) offsets[0] = 0;
  for (std::uint64_t i = grid_warp(); i < count; i += grid_warps()) {
    const TextPiece piece = pieces[i];
    std::uint64_t* ends = offsets + piece.lines_before + 1;
    for (unsigned first = 0; first < piece.bytes; first += kLoads * kWarpLanes) {
      std::byte bytes[kLoads] = {};
#pragma unroll
      for (unsigned load = 0; load < kLoads; ++load) {
        const unsigned at = first + load * kWarpLanes + lane_id();
        if (at < piece.bytes) bytes[load] = piece.from[at];
      }
#pragma unroll
      for (unsigned load = 0; load < kLoads; ++load) {
        const unsigned at = first + load * kWarpLanes + lane_id();
        if (at < piece.bytes) text[piece.start + at] = bytes[load];
        const bool is_end = bytes[load] == static_cast<std::byte>(piece.newline);
        const unsigned found = __ballot_sync(kAllLanes, is_end);
        if (is_end) ends[__popc(found & lanes_below())] = piece.start + at + 1;
        ends += __popc(found);
      }
    }
  }
}

}  // namespace

HMR_DEFINE_LAUNCH(IncrementWords, increment_words, kernel.count)

template <>
void launch(Queue queue, const CopySegments& kernel) {
  const std::span<const Segment> segments = kernel.segments;
  std::uint64_t longest = 0;
  for (const Segment& segment : segments) longest = std::max<std::uint64_t>(longest, segment.bytes);
  launch_blocks(copy_each, queue, segments.size(), longest / sizeof(uint4), segments.data(),
                segments.size());
}

template <>
void launch(Queue queue, const JoinLines& kernel) {
  const auto& [pieces, text, offsets] = kernel;
  launch_over(copy_and_mark_lines, queue, pieces.size() * kWarpLanes, pieces.data(), pieces.size(),
              text, offsets);
}

}  // namespace hmr::detail::steps
