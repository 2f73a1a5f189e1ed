// What hmrc has worked out about the source file that is being compiled.
//
// hmrc adds a partial specialization at the top of each file that it generates. These are not
// macros, because the headers that use them may have been precompiled. This header includes no
// system header, so that the user's own macros still come before the first system header.
#pragma once

#include <hmr/abi/cpu_variant.hpp>
#include <hmr/abi/stage_flow.hpp>

namespace hmr::detail {

// `Dependent` is any template parameter of the caller. It delays the look-up until instantiation.
template <class Dependent, class = void>
struct FileConstants {
  // Identifies the file's kernels on the host and on the device. Two source files may use one name
  // for different types.
  static constexpr unsigned long long kKernelKey = 0;
  // A hash of the text of the source file and of its own headers, which identifies checkpoints.
  static constexpr unsigned long long kTextKey = 0;
  // The widest instruction set that lifted stages are compiled for, from hmrc's --cpu-variant.
  static constexpr CpuVariant kWidestVariant = CpuVariant::kAvx512;
  // Whether hmrc has proved that the lambda at this place is commutative.
  static constexpr bool commutes(unsigned long long /*place*/) { return false; }
  // What hmrc has derived for the stages of this shape whose input has these columns.
  static constexpr StageFlow flow_of(unsigned long long /*shape*/, unsigned long long /*columns*/) {
    return {};
  }
};

}  // namespace hmr::detail
