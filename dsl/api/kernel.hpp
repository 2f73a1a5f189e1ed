#pragma once

#include <memory>
#include <tuple>
#include <utility>

#include <hmr/api/signatures.hpp>
#include <hmr/cpu/hand_step.hpp>

namespace hmr {

// For `map` or `reduce`: a GPU runs the kernel `Name` of `File`, a .cu or .ptx file beside this
// source, and a CPU calls `twin(records..., arguments...)`.
template <detail::Literal File, detail::Literal Name, class F, class... Arguments>
[[nodiscard]] detail::HandKernel<File, Name, 0, F, Arguments...> kernel(F twin,
                                                                        Arguments... arguments) {
  static_assert((detail::kIsKernelArgument<Arguments> && ...),
                "hmr::kernel: an argument must be a number or a std::vector of numbers");
  return {std::move(twin),
          std::make_shared<const std::tuple<Arguments...>>(std::move(arguments)...)};
}

}  // namespace hmr
