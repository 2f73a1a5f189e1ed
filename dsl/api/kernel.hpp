#pragma once

#include <memory>
#include <tuple>
#include <utility>

#include <hmr/api/signatures.hpp>
#include <hmr/cpu/hand_step.hpp>

namespace hmr {

// Wraps a hand-written kernel for `map` or `reduce`. A GPU runs the kernel `Name` of `File`, a .cu
// or .ptx file relative to the calling source. A CPU calls `twin(records..., arguments...)`.
template <detail::Literal File, detail::Literal Name, class F, class... Arguments>
[[nodiscard]] detail::HandKernel<File, Name, 0, F, Arguments...> kernel(F twin,
                                                                        Arguments... arguments) {
  static_assert((detail::kIsKernelArgument<Arguments> && ...),
                "hmr::kernel: an argument must be a number or a std::vector of numbers");
  return {std::move(twin),
          std::make_shared<const std::tuple<Arguments...>>(std::move(arguments)...)};
}

}  // namespace hmr
