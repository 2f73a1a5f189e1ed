// When a node's devices would finish some splits, in seconds from now, if each kept its rate.
#pragma once

#include <vector>

namespace hmr::detail {

struct FinishEstimate {
  // A device is free after `free_in`, and then needs `split` for each split.
  struct Device {
    double free_in;
    double split;
  };

  double core_split = 0;  // on one core
  Device cpus{};          // all the cores as one
  std::vector<Device> gpus{};

  // Both need a GPU, and `on_all` also needs the cores' rate.
  [[nodiscard]] double on_gpus(double splits) const;
  [[nodiscard]] double on_all(double splits) const;
};

}  // namespace hmr::detail
