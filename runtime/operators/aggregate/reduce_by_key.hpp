#pragma once

#include <memory>

#include "exec/maps.hpp"

namespace hmr::detail {

// Collective. Each device combines, what its table gives up is shuffled by hash, and each bucket's
// owner merges it.
std::shared_ptr<MaterializedDataset> reduce_by_key(Engine& engine, plan::Stage stage);

}  // namespace hmr::detail
