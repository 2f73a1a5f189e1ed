// Lets std::pair, tuple, optional and variant hold a type that is not literal, as Eigen's are not.
// This must come before the standard headers.
//
// nvcc takes a constexpr constructor for host code if that of a member is not constexpr. A call of
// it from another constexpr function is then dropped without a word. So the constructors that
// initialize such a member are marked for the device, by macros with libstdc++'s names for them.
// nvcc includes <utility> by itself, so hmrc marks those of std::pair on the command line.
#pragma once

#ifdef __CUDACC__
#undef explicit
#pragma nv_diag_suppress 20012  // a defaulted function has an execution space

#define _Head_base(...) __host__ __device__ _Head_base(__VA_ARGS__)
#include <tuple>
#undef _Head_base

// <hmr/cuda/library_checks.cuh> includes <optional> and <variant>. A destructor has no arguments.
#define _Storage(...) __VA_OPT__(__host__ __device__) _Storage(__VA_ARGS__)
#define _Uninitialized(...) __VA_OPT__(__host__ __device__) _Uninitialized(__VA_ARGS__)
#endif
