// FASTQ, whose sequences and qualities may be wrapped. A line of qualities may start as a record
// does, so only the lengths show where a record ends, and a split cannot always see where one
// starts.
#pragma once

#include <cstdint>
#include <vector>

#include "formats/sequence/sequence_lines.hpp"

namespace hmr::detail {

// Empty unless one of the first records is wrapped. Then it reads the whole file, and gives the
// offsets of some records, at even distances and from the first on.
std::vector<std::uint64_t> index_wrapped_fastq(const InputFile& file, TextLayout text);

// The records of the split from `begin` up to `end`. With an index, those are the ones from its
// first entry in that range up to its first after it.
Sequences read_fastq(const InputFile& file, TextLayout text,
                     const std::vector<std::uint64_t>& index, std::uint64_t begin,
                     std::uint64_t end, Buffer& scratch);

}  // namespace hmr::detail
