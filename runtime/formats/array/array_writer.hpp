// read_adios and write_adios, for the arrays of ADIOS2 BP files. Such a file is a local folder.
#pragma once

#include <memory>
#include <string>

#include "formats/output_format.hpp"

namespace hmr::detail {

std::unique_ptr<PieceWriter> adios_writer(const std::string& path, const NamedSchema& variable);

}  // namespace hmr::detail
