// The kernels that do not depend on the user's types. gpu/stream.hpp says what each does.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <span>

#include "gpu/stream.hpp"

namespace hmr::detail::steps {

struct Queue {
  cudaStream_t stream;
  unsigned most_blocks;
};

void add_to_each(Queue queue, std::uint64_t* words, std::uint64_t count, std::uint64_t term);
void copy_segments(Queue queue, std::span<const Segment> segments);
void join_lines(Queue queue, std::span<const TextPiece> pieces, std::byte* text,
                std::uint64_t* offsets);

// Each alternative of UntypedKernel has its own definition.
template <class Kernel>
void launch(Queue queue, const Kernel& kernel);

}  // namespace hmr::detail::steps
