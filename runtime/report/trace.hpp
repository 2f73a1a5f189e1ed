#pragma once

#include <string>

#include "report/record.hpp"

namespace hmr::detail::report {

// Returns the trace in Chrome's event format, with a process for each rank and a thread for each
// track.
std::string trace_of(const Job& job);

}  // namespace hmr::detail::report
