// How a kernel reports an index past the end of a captured vector or string. The runtime knows this
// failure by its message, and does not repeat the task on a CPU, which would not check the index.
#pragma once

// It is a macro because device code cannot refer to a constant array of the host.
#define HMR_BAD_INDEX_MESSAGE "an index is past the end of a captured vector or string"
