// The sorts by which keyed operators give their results a fixed order. Both are collective and
// stable, and free their input if they are its last owner.
#pragma once

#include "exec/operator_context.hpp"

namespace hmr::detail {

// Orders the rows by the hashes of their keys. A partitioned input stays on its ranks.
DatasetPtr sort_by_key_hash(const OperatorContext& context, const Keying& keying, DatasetPtr input);

// Orders the rows by `keying.words`. This is the order of reproducible mode.
DatasetPtr sort_by_key_words(const OperatorContext& context, const Keying& keying,
                             DatasetPtr input);

}  // namespace hmr::detail
