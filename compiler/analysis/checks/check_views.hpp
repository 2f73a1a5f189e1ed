// Refuses an operator's lambda that returns a view of its own local variable or temporary. That
// holds for plain lambdas too, since the view would be read after its bytes are gone.
#pragma once

#include "analysis/ast/unit.hpp"

namespace hmrc {

void check_returned_views(Unit& unit);

}  // namespace hmrc
