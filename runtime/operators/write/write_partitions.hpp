#pragma once

#include <span>

#include "formats/fields.hpp"
#include "operators/write/shared_output_folder.hpp"
#include "plan/stage.hpp"

namespace hmr::detail {

// Collective. Runs the stage, and writes its rows to a subfolder such as year=2024/month=1 for each
// combination of the `keys`. The rows of a subfolder keep their order.
//
// The rows are first shuffled into buckets by their subfolder. Each worker then takes as much of
// one bucket as fits its memory, and writes a file for each subfolder in that. So it has one file
// open at a time, and most subfolders get a single file.
void write_partitions(Engine& engine, const plan::Stage& stage, std::span<const Field> keys,
                      const OutputFormat& format, const SharedOutputFolder& folder);

}  // namespace hmr::detail
