// A line of text for each record. Numbers take the shortest form that reads back as the same value.
#pragma once

#include <memory>

#include "formats/output_format.hpp"

namespace hmr::detail {

// For kLines, kTsv and kCsv.
std::unique_ptr<OutputFormat> separated_format(const Writing& writing);
std::unique_ptr<OutputFormat> jsonl_format(const NamedSchema& record);

}  // namespace hmr::detail
