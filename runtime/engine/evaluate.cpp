#include "engine/evaluate.hpp"

#include <utility>

#include "engine/reduce_by_key.hpp"
#include "engine/sample_sort.hpp"

namespace hmr::detail {
namespace {

// From now on the node is its data, and no longer keeps its inputs alive.
void settle(Node& node, const std::shared_ptr<const Stored>& data) {
  node.op = StoredOp{data, node.engine->next_serial()};
  node.input.reset();
}

Pipeline extend(Pipeline pipeline, Node& node) {
  Engine& engine = *node.engine;
  const auto stored = [&] { return store(engine, std::exchange(pipeline, {}), node.schema); };
  const Overloaded step{
      [&](const SourceOp& op) -> Pipeline {
        const std::shared_ptr<UncutSource> source = op.open(engine.channel());
        source->cut(engine.grain());
        return {source};
      },
      [&](LocalOp& op) -> Pipeline {
        return {std::make_shared<Stored>(engine.channel(), node.schema, std::move(op.pieces),
                                         std::make_shared<Residency>())};
      },
      [&](const MapOp& op) -> Pipeline {
        pipeline.steps.push_back(op.step);
        return std::move(pipeline);
      },
      [&](const ReduceByKeyOp& op) -> Pipeline {
        return {reduce_by_key(engine, std::move(pipeline), op)};
      },
      [&](const SortOp& op) -> Pipeline {
        auto input = stored();
        return {sample_sort(engine, std::move(input), *op.ordering)};
      },
      [&](const CacheOp& /*op*/) -> Pipeline { return {stored()}; },
      [&](const StoredOp& op) -> Pipeline { return {op.data}; },
  };
  Pipeline extended = std::visit(step, node.op);
  if (std::holds_alternative<LocalOp>(node.op) || std::holds_alternative<CacheOp>(node.op)) {
    settle(node, std::static_pointer_cast<const Stored>(extended.source));
  }
  return extended;
}

}  // namespace

Pipeline evaluate(const NodePtr& node) {
  Pipeline pipeline;
  // Each node is let go in its turn, so that a cache which only fed a later one is freed at once.
  for (NodePtr& each : lineage_of(node)) {
    pipeline = extend(std::move(pipeline), *std::exchange(each, nullptr));
  }
  return pipeline;
}

}  // namespace hmr::detail
