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

// Collective. That takes pieces in host memory, which only CPUs will read, and windows that are
// short beside a piece.
bool can_leave_in_place(const OperatorContext& context, const StoredBatches& data, WindowSpec spec);
bool can_leave_in_place(const OperatorContext& context, const MemoryView& view, WindowSpec spec);

// Collective. The result is anchored.
DatasetPtr windows_in_place(const OperatorContext& context, const StoredBatches& data,
                            WindowSpec spec);
DatasetPtr windows_in_place(const OperatorContext& context, const MemoryView& view, Schema schema,
                            WindowSpec spec);

}  // namespace hmr::detail
