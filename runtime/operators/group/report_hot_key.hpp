#pragma once

#include "shuffle/operator_phases.hpp"

namespace hmr::detail {

// Collective. In a job that is recorded, tells the observer of a key that has more of the records
// than one worker should.
void look_for_hot_key(const OperatorPhases& all, const Keying& keying, const StoredBatches& data);

}  // namespace hmr::detail
