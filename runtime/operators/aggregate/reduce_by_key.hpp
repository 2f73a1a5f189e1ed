#pragma once

#include "exec/maps.hpp"

namespace hmr::detail {

// Collective. Each device combines its pairs in a table, what leaves the tables is shuffled by key,
// and the owner of each bucket merges it. The result is partitioned by key.
DatasetPtr reduce_by_key(Engine& engine, plan::Stage stage);

}  // namespace hmr::detail
