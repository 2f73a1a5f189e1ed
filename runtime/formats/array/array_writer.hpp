// The writers behind write_adios and write_hdf5. Their libraries take only local paths.
#pragma once

#include <memory>
#include <string>

#include "formats/output_format.hpp"

namespace hmr::detail {

std::unique_ptr<PieceWriter> array_writer(const std::string& path, const Writing& writing);

}  // namespace hmr::detail
