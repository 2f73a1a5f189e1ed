// A graph cannot spill, so what it needs beyond the budget is refused before it is allocated.
#include <fmt/core.h>

#include <algorithm>

#include <hmr/runtime/graph.hpp>

#include "exec/engine.hpp"
#include "plan/units.hpp"

namespace hmr::detail {

// The least budget that counts is what a worker takes in any case.
std::uint64_t graph_budget(const Engine& engine) {
  return std::max(engine.budget().total, Budget::kUsualWorkerBytes);
}

std::shared_ptr<const void> claim_memory(const Engine& engine, std::uint64_t bytes,
                                         const char* what) {
  const BufferManager& memory = engine.buffer_manager();
  std::shared_ptr<const void> claim = memory.charge(bytes);
  const std::uint64_t held = memory.held_bytes();
  if (held <= graph_budget(engine)) return claim;
  throw Error(fmt::format(
      "a graph must fit in memory, but rank {} needs {} for {}, and already holds {} of its "
      "budget of {}: raise HMR_MEMORY, run on more hosts, or release cached datasets",
      engine.rank(), plan::Bytes{bytes}, what, plan::Bytes{held - bytes},
      plan::Bytes{graph_budget(engine)}));
}

}  // namespace hmr::detail
