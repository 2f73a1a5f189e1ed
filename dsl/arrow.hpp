// HMR, with the C structs that `from_arrow` and `to_arrow` take. It needs no Arrow library.
#pragma once

// IWYU pragma: begin_exports
#include <hmr/abi/arrow_interface.hpp>
#include <hmr/hmr.hpp>
// IWYU pragma: end_exports
