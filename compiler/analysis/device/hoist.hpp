// Moves lambdas and local types out of their functions, each into a struct of its own:
//
//   template <class T, class hmr_type_of_k>          // what it takes from the templates around it
//   struct hmr_lambda_14 {
//     static auto lifted(hmr_type_of_k k) {          // stand-ins for the variables that it names
//       using namespace std; using Wide = long;      // its prologue
//       return with_captures<...>(...the lambda..., k);
//     }
//   };
#pragma once

#include "analysis/device/excerpts.hpp"

namespace hmrc {

// Also adds the edits by which a type that was hoisted out of copied text is still known there.
Insertions hoist(Unit& unit, const Needed& needed, const LiftedLambdas& lambdas, DeviceNames& names,
                 Cutter& cutter);

}  // namespace hmrc
