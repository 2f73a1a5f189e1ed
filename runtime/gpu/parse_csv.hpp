// Uploads CSV as it lies in the file, and parses it on the GPU.
#pragma once

#include <optional>

#include "gpu/device_batch.hpp"
#include "source/source.hpp"

namespace hmr::detail {

// The splits belong to one file. It returns nothing if any of their rows is not plain.
Async<std::optional<DeviceBatch>> parse_csv(StreamSlot& stream_slot, const Source& source,
                                            const PlainCsv& format, Partition splits);

}  // namespace hmr::detail
