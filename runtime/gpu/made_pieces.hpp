#pragma once

#include <cstdint>
#include <vector>

#include "gpu/device_batch.hpp"
#include "source/stored_batches.hpp"

namespace hmr::detail {

struct MadePieces {
  std::vector<Piece> pieces;
  std::shared_ptr<Resident> memory;
};

// Turns a GPU's output into the pieces of a stored dataset from `split` on. A piece is downloaded
// only when a CPU asks for it or the pool evicts it, so a loop over caches never crosses the bus.
MadePieces make_pieces(StreamSlot& stream_slot, const DeviceBatch& batch, std::uint64_t split);

}  // namespace hmr::detail
