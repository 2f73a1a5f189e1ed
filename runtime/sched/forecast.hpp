// The planner's forecast of a phase for the scheduler, and the measurements that come back.
#pragma once

#include <cstdint>

namespace hmr::detail {

enum class DeviceUse : std::uint8_t {
  kCpus,
  kGpus,    // the CPUs run only what a GPU gives back
  kBoth,    // each kind gets at least one task of a phase that has several
  kFastest  // a device takes a task only if that ends the phase sooner
};

// Times are in seconds, and the same on all ranks. Zero means unknown, to be measured on the first
// tasks.
struct Forecast {
  double cpu_split = 0;     // of one split on one core
  double gpu_split = 0;     // of each further split of a GPU's task, once it is on the device
  double upload = 0;        // of uploading a split, as far as this phase must pay for it
  double gpu_task = 0;      // of a GPU's smallest task
  double gpu_start = 0;     // a GPU that has not been used starts only for more CPU work than this
  double move = 0;          // of sending a stored split to another rank; zero forbids it
  double round_trip = 0;    // between two ranks
  double upload_again = 0;  // of a split that a GPU has had and released
  std::uint64_t earlier_runs = 0;  // of the same phase, in this job
  double cpu_setup = 0;            // of indexing joins on the host, which any CPU task needs first
};

// The time for which devices were busy, and the splits that they finished in it. The stream slots
// of one GPU count once, and its start-up does not count.
struct Effort {
  double seconds = 0;
  std::uint64_t splits = 0;
  std::uint64_t launches = 0;  // a GPU's tasks, each of which costs Forecast::gpu_task

  Effort& operator+=(const Effort& other) {
    seconds += other.seconds;
    splits += other.splits;
    launches += other.launches;
    return *this;
  }
};

}  // namespace hmr::detail
