// Exchanges records through Arrow's C stream interface, for from_arrow and to_arrow.
#pragma once

#include <span>

#include <hmr/abi/arrow_interface.hpp>
#include <hmr/runtime/formats.hpp>

#include "data/batch_builder.hpp"

namespace hmr::detail {

// Reads `stream` to its end. Its columns are matched to the record's fields as in Parquet.
void import_stream(ArrowArrayStream& stream, const NamedSchema& record, const BatchSink& take);

// Fills `stream` with a copy of the rows. It depends on nothing else, and any thread may read it.
void export_stream(const NamedSchema& record, std::span<const BatchView> batches,
                   ArrowArrayStream* stream);

}  // namespace hmr::detail
