#pragma once

#include <hmr/runtime/plan.hpp>

#include "base/buffer.hpp"
#include "data/batch.hpp"

namespace hmr::detail {

// A line of text per row. Numbers take the shortest form that reads back as the same value; an
// empty optional gives empty fields.
Buffer format_rows(const Batch& batch, TextFormat format);

}  // namespace hmr::detail
