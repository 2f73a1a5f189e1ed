// The parts of the libraries that a GPU can use. nvcc compiles their constexpr functions for the
// device, but silently drops whatever those use that it lacks, so only what is known to work is
// allowed.
#pragma once

#include "analysis/ast/unit.hpp"

namespace hmrc {

// Whether every device has its own form of `function`, so that its body does not matter.
bool is_provided_everywhere(const clang::FunctionDecl* function);

// Whether the `std` of CUDA code has its own function of this name (see HMR_DEVICE_LIBRARY).
bool has_stand_in(llvm::StringRef name);

// Whether a library's function may use this variable of static storage.
bool needs_no_device_memory(const clang::VarDecl* variable);

// Whether CUDA code can have a library's type. The arguments of a template are a separate question.
bool exists_on_device(const clang::TagDecl* library_type);

// Whether CUDA code cannot have `type`, or some type in its spelling.
bool is_host_only(const Unit& unit, clang::QualType type);

}  // namespace hmrc
