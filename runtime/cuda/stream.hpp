#pragma once

#include <memory>

#include "gpu/driver.hpp"

namespace hmr::detail {

// `gpu` is the calling thread's, and only that thread uses the stream.
std::unique_ptr<Stream> make_cuda_stream(int gpu);

}  // namespace hmr::detail
