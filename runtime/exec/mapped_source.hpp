// The output of some steps as a source. They run on the CPUs as the next stage reads it, so that it
// is never stored.
#pragma once

#include <memory>
#include <span>

#include "exec/engine.hpp"
#include "source/source.hpp"

namespace hmr::detail {

// There must be a step, and none may keep state.
std::shared_ptr<const Source> mapped_source(Engine& engine, std::shared_ptr<const Source> input,
                                            std::span<const Step> steps);

}  // namespace hmr::detail
