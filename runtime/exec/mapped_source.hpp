// The output of some steps as a source. They run as the next stage reads it, so that it is never
// stored.
#pragma once

#include <memory>
#include <span>

#include "exec/engine.hpp"
#include "source/source.hpp"

namespace hmr::detail {

// There must be a step, and none may keep state. With `has_kernels`, a GPU that reads the source
// runs the steps too.
std::shared_ptr<const Source> mapped_source(Engine& engine, std::shared_ptr<const Source> input,
                                            std::span<const Step> steps, bool has_kernels);

}  // namespace hmr::detail
