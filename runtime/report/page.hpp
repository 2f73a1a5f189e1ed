#pragma once

#include <string>

#include "report/record.hpp"

namespace hmr::detail::report {

// Returns the report as one HTML file, which has no script and fetches nothing.
std::string page_of(const Job& job);

}  // namespace hmr::detail::report
