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

#include "analysis/device/slice_extractor.hpp"

namespace hmrc {

// Also adds the edits by which a type that was hoisted out of copied text is still known there.
Insertions hoist(Unit& unit, const SliceContents& needed, const LiftedLambdas& lambdas,
                 DeviceNames& names, SliceExtractor& extractor);

}  // namespace hmrc
