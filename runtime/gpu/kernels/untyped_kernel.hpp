// The kernels of the operators. They know only the widths of columns and the layouts of keys, so
// they are compiled once, into the runtime, and cost a user's build nothing. runtime/cuda has a
// `launch` for each.
#pragma once

#include <variant>

#include "gpu/kernels/csv_kernels.hpp"
#include "gpu/kernels/gather_kernels.hpp"
#include "gpu/kernels/join_kernels.hpp"
#include "gpu/kernels/key_kernels.hpp"

namespace hmr::detail {

using UntypedKernel =
    std::variant<ScanWords, IncrementWords, CopySegments, JoinLines, CopyField, CopyListedCells,
                 CopyChosenCells, MeasureRuns, CopyRuns, MeasurePacked, WritePacked, ChooseSample,
                 MeasureOrderWords, WriteOrderWords, WriteHashWords, ChooseFirstOfKeys, BoundGroups,
                 FindHashBuckets, FindRangeBuckets, FindBucketBounds, RadixSort, MergeSort,
                 InsertKeys, FindSlots, LinkRuns, ChooseMatches, CountMatches, ListMatches,
                 ChooseByMarks, ParseCsv>;

}  // namespace hmr::detail
