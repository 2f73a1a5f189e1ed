// Parquet's hybrid of run-length encoding and bit packing, in which it stores dictionary indices,
// definition levels and booleans.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace hmr::detail::parquet_file {

// Decodes `count` numbers of `width` bits each, and returns the greatest.
std::uint32_t decode_hybrid(std::string_view encoded, unsigned width, std::size_t count,
                            std::uint32_t* out);

// Whether the first `count` numbers, of up to 8 bits, are one run of `number`. The levels of a page
// without nulls mostly are.
bool is_one_run(std::string_view encoded, std::size_t count, std::uint32_t number);

}  // namespace hmr::detail::parquet_file
