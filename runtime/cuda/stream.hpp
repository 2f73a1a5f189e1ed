#pragma once

#include <memory>

#include "gpu/driver.hpp"

namespace hmr::detail {

// `gpu` must be the calling thread's GPU, and only that thread may use the stream.
std::unique_ptr<Stream> make_cuda_stream(int gpu);

}  // namespace hmr::detail
