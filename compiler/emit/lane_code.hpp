// Prints prepared lane code as C++, using the types of dsl/cpu/lanes.hpp.
#pragma once

#include <string>
#include <vector>

#include "model/program.hpp"

namespace hmrc {

// Statements that fetch the inputs from `hmr_group` and run the loops. They return false if the
// group must be left to the lambda itself. `record` declares the lambda's first parameter.
std::string lane_statements(const lanes::Code& code, const std::string& record);

// The edits that make the lambda take the results of lane `hmr_lane`.
std::vector<Edit> lane_shortcuts(const lanes::Code& code, std::size_t file);

}  // namespace hmrc
