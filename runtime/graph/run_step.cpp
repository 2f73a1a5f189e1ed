#include <cstring>

#include <hmr/runtime/vertex_set.hpp>

#include "context/run_epoch.hpp"
#include "exec/collective_call.hpp"

namespace hmr::detail {
namespace {

// The total is computed within the reduction, which makes its failure one on all ranks.
void combine_over_ranks(Channel& channel, const StepTotal& total) {
  const Buffers all = all_reduce(channel, [&](const std::vector<Buffers>& children) {
    total.compute();
    for (const Buffers& child : children) {
      total.combine(total.context, total.value, Buffer::copy_of(child.front().text()).data());
    }
    return Buffers{Buffer::copy_of({static_cast<const char*>(total.value), total.bytes})};
  });
  std::memcpy(total.value, all.front().data(), total.bytes);
}

// A path takes as many steps as it has vertices, so this spends nothing on a record that no one has
// asked for. No action can start while the body runs, just as in an epoch.
void run_alone(const GraphData& graph, const Call& call,
               const std::function<void(const StepWorker&)>& body) {
  Engine& engine = *graph.engine;
  const auto run = [&] { body({0, 1, graph.here, nullptr}); };
  if (engine.is_own_thread() && engine.observer().recorder() == nullptr) {
    const SubnormalScope subnormals;
    return Funnel::run_as_task(std::ref(run));
  }
  run_collective(
      engine, name_action(call.name, call.line), [] { return std::vector<Mark>(); },
      [&] {
        Funnel::run_as_task(run);
        engine.observer().note_step_alone();
      });
}

}  // namespace

void run_step(const GraphData& graph, const Call& call, bool runs_alone,
              const std::function<void(const StepWorker&)>& body, const StepTotal* total) {
  if (runs_alone) {
    run_alone(graph, call, body);
    if (total != nullptr) total->compute();
    return;
  }
  const auto run = [&](const WorkerInfo& info) {
    body({info.index, info.workers_here, graph.owned_by(info.index), &info});
  };
  run_epoch_and_then(*graph.engine, call, run, [&] {
    if (total == nullptr) return;
    graph.spans_ranks() ? combine_over_ranks(graph.engine->channel(), *total) : total->compute();
  });
}

}  // namespace hmr::detail
