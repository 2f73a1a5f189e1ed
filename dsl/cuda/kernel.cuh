// All that a generated CUDA file includes of HMR. nvcc sees it, and so does hmrc's check of the
// file.
#pragma once

// What a program may well have had through another header.
#include <algorithm>
#include <bit>
#include <cassert>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <limits>
#include <numbers>
#include <numeric>

#include <hmr/core/counter.hpp>
#include <hmr/core/date.hpp>
#include <hmr/core/decimal.hpp>
#include <hmr/core/document.hpp>
#include <hmr/core/edge.hpp>
#include <hmr/core/edge_rule.hpp>
#include <hmr/core/example.hpp>
#include <hmr/core/group_steps.hpp>
#include <hmr/core/like.hpp>
#include <hmr/core/member_of.hpp>
#include <hmr/core/parse.hpp>
#include <hmr/core/pieces.hpp>
#include <hmr/core/point_set.hpp>
#include <hmr/core/random.hpp>
#include <hmr/core/reducers.hpp>
#include <hmr/core/sequence.hpp>
#include <hmr/core/summary_steps.hpp>
#include <hmr/core/time_zone.hpp>
#include <hmr/core/wide_decimal.hpp>
#include <hmr/cuda/closure.cuh>
#include <hmr/cuda/device_library.cuh>

#ifdef __CUDACC__
#include <hmr/cuda/register_stage.cuh>
#else
#include <hmr/cuda/dry_run.cuh>
#endif

// An assert that the host compiled has become HMR_ASSERT. Any other was switched off there.
#undef assert
#define assert(...) static_cast<void>(0)
