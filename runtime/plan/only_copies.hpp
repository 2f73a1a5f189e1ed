#pragma once

#include <algorithm>
#include <functional>

#include <hmr/abi/kernel.hpp>

namespace hmr::detail {

// Whether a step only rearranges the columns of its input, as `values` and most calls of `key_by`
// do. Its output can then borrow those columns, and the step need not run.
inline bool only_copies(const Kernel& kernel) {
  const StageFlow& flow = kernel.flow;
  const auto is_computed = [](int source) { return source == StageFlow::kComputed; };
  return kernel.keeps_count && flow.is_pure && flow.outputs != 0 &&
         std::none_of(flow.reads, flow.reads + kernel.input.size, std::identity()) &&
         std::none_of(flow.sources, flow.sources + flow.outputs, is_computed);
}

}  // namespace hmr::detail
