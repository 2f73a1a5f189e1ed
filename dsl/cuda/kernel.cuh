// All that a generated CUDA file includes of HMR. Only nvcc sees it.
#pragma once

// What a program may well have had through another header.
#include <algorithm>
#include <cassert>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <limits>
#include <numbers>
#include <numeric>

#include <hmr/core/example.hpp>
#include <hmr/core/parse.hpp>
#include <hmr/core/pieces.hpp>
#include <hmr/core/point_set.hpp>
#include <hmr/cuda/device_library.cuh>
#include <hmr/cuda/register_stage.cuh>
