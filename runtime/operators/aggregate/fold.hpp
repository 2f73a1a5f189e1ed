#pragma once

#include <vector>

#include "exec/maps.hpp"

namespace hmr::detail {

// Collective. Executes a stage that ends in count, sum, reduce or accumulate. Every rank gets rank
// 0's result.
std::vector<Buffer> run_fold(Engine& engine, const plan::Stage& stage);

}  // namespace hmr::detail
