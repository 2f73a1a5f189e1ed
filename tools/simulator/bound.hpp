#pragma once

#include "model.hpp"

namespace hmr::simulator {

// The time of one round if every device worked at its mean rate from its first possible moment to
// the last, on work that divides at any byte and is wherever it is wanted.
double lower_bound(const Machine& machine, const Work& work);

}  // namespace hmr::simulator
