#pragma once

#include <string>

#include "report/record.hpp"

namespace hmr::detail::report {

// Returns HTML that shows each stage as a column of boxes, above the source of its lambdas if their
// files can be read.
std::string picture_of(const Action& action);

}  // namespace hmr::detail::report
