#pragma once

#include <string>

#include "model/program.hpp"

namespace hmrc {

// The user's source with its own headers written into it, its lambdas lifted (dsl/cpu/lift.hpp
// shows how) and its structs described.
std::string host_file(const Program& program);

}  // namespace hmrc
