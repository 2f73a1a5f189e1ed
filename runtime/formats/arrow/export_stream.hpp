#pragma once

#include <span>

#include <hmr/abi/arrow_interface.hpp>
#include <hmr/runtime/formats.hpp>

namespace hmr::detail {

// Fills `stream` with a copy of the rows. It depends on nothing else, and any thread may read it.
void export_stream(const NamedSchema& record, std::span<const BatchView> batches,
                   ArrowArrayStream* stream);

}  // namespace hmr::detail
