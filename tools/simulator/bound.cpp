#include "bound.hpp"

#include <algorithm>

namespace hmr::simulator {
namespace {

// Of a node, in seconds at full speed.
double time_between(const NodeModel& node, double from, double until) {
  if (until <= from) return 0;
  const double slow_from = std::clamp(node.slow_from, from, until);
  return slow_from - from + (until - slow_from) / node.slowdown;
}

double bytes_by(double time, const Machine& machine, const Work& work) {
  const double gpu_rate = work.reads_cache ? work.gpu_rate : std::min(work.gpu_rate, machine.bus);
  const double gpu_start = machine.gpus_have_started ? 0 : machine.gpu_start;
  double bytes = 0;
  for (const NodeModel& node : machine.nodes) {
    bytes += node.cores * work.core_rate * time_between(node, 0, time) +
             node.gpus * gpu_rate * time_between(node, gpu_start, time);
  }
  return bytes;
}

}  // namespace

double lower_bound(const Machine& machine, const Work& work) {
  constexpr double kPrecision = 1e-6;
  const auto bytes = static_cast<double>(work.bytes);
  double enough = 1;
  while (bytes_by(enough, machine, work) < bytes) enough *= 2;
  for (double too_short = 0; enough - too_short > kPrecision * enough;) {
    const double middle = (too_short + enough) / 2;
    (bytes_by(middle, machine, work) < bytes ? too_short : enough) = middle;
  }
  return enough;
}

}  // namespace hmr::simulator
