// The kernels that do not depend on the user's types. gpu/kernels says what each does.
#pragma once

#include <cuda_runtime_api.h>

#include "gpu/kernels/untyped_kernel.hpp"

namespace hmr::detail::steps {

struct Queue {
  cudaStream_t stream;
  unsigned most_blocks;
};

// Each alternative of UntypedKernel has its own definition.
template <class Kernel>
void launch(Queue queue, const Kernel& kernel);

}  // namespace hmr::detail::steps
