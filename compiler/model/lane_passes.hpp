// Turns code for one record into code for a group of records, as a GPU runs a warp.
#pragma once

#include <string>

#include "model/lane_code.hpp"

namespace hmrc::lanes {

// Simplifies the code, finds what varies between lanes and where they diverge, and turns small
// branches into selections.
void prepare(Code& code);

// Returns false if a call for the whole group would get arguments that vary. The code must be
// prepared.
bool can_run(const Code& code);

// Explains why lanes are unlikely to be faster, or returns an empty string. The code must be
// prepared.
std::string why_no_gain(const Code& code);

}  // namespace hmrc::lanes
