// The chunks of `window` without a copy. The windows that lie within a piece are read where they
// are, and only the rows of those that cross its end are packed.
#pragma once

#include <cstdint>

#include "exec/operator_context.hpp"
#include "source/memory_view.hpp"

namespace hmr::detail {

struct WindowSpec {
  std::uint64_t length;
  std::uint64_t step;
};

// Collective. The result is anchored. It is null unless the pieces are in host memory, only CPUs
// will read them, and the windows are short beside a piece.
DatasetPtr windows_in_place(const OperatorContext& context, const StoredBatches& data,
                            WindowSpec spec);
DatasetPtr windows_in_place(const OperatorContext& context, const MemoryView& view, Schema schema,
                            WindowSpec spec);

}  // namespace hmr::detail
