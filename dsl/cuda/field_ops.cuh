// What hmrc has proved of a stage's reducer: that it is a sum, a minimum or a maximum in each
// field. The kernels may then use the GPU's atomics in its place.
#pragma once

#include <cstdint>

namespace hmr::detail {

// A user's own sum wraps around if C++ says so. kCheckedSum is that of hmr::plus.
enum class FieldOp : std::uint8_t { kSum, kCheckedSum, kMinimum, kMaximum };

// One operation for each number in the value: in the order of fields_of, depth first, with each
// element of an array. There are at most 64, and each is an integer of up to 64 bits other than a
// bool, a float or a double. The list is empty for any other reducer.
template <FieldOp... Ops>
struct FieldOps {};

}  // namespace hmr::detail
