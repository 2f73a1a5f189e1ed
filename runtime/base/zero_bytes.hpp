#pragma once

#include <cstddef>

namespace hmr::detail {

// Returns at least `size` read-only zeros, which last as long as the process and take no memory.
// Any thread may call it.
const std::byte* zero_bytes(std::size_t size);

}  // namespace hmr::detail
