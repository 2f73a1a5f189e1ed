// The source of view_device, which reads the program's own records in the memory of a GPU.
#pragma once

#include <memory>

#include "source/memory_view.hpp"

namespace hmr::detail {

// Collective. Waits for the GPU that has the records. Throws if some rank's are not on a GPU.
std::shared_ptr<MemoryView> open_device_view(Channel& channel, RecordArray array);

}  // namespace hmr::detail
