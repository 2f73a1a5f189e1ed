#pragma once

#include "gpu/device_batch.hpp"
#include "source/source.hpp"

namespace hmr::detail {

// Reads splits from their files straight into pinned memory, uploads them from there, and joins
// them on the device into a batch of one column. Lines keep their line ends.
Async<DeviceBatch> load_verbatim(StreamSlot& stream_slot, const Source& source,
                                 VerbatimFormat format, Partition splits);

}  // namespace hmr::detail
