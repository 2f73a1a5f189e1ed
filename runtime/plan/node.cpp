#include "plan/node.hpp"

#include <algorithm>
#include <utility>

namespace hmr::detail {
namespace {

NodePtr make_after(NodePtr input, Schema schema, Op op) {
  EnginePtr engine = checked(input).engine;
  return std::make_shared<Node>(std::move(engine), std::move(input), schema, std::move(op));
}

}  // namespace

std::shared_ptr<Held> Held::of(std::shared_ptr<const Stored> data) {
  const std::uint64_t splits = data->splits();
  const std::uint64_t bytes = splits * data->split_bytes();
  return std::make_shared<Held>(Held{std::move(data), splits, bytes});
}

Node::Node(EnginePtr engine, NodePtr input, Schema schema, Op op)
    : engine(std::move(engine)), input(std::move(input)), schema(schema), op(std::move(op)) {}

// A loop can build a lineage so long that releasing it by recursion would overflow the stack.
Node::~Node() {
  while (input && input.use_count() == 1) input = std::exchange(input->input, nullptr);
}

Node& checked(const NodePtr& node) {
  if (!node) throw Error("a Dataset was used before anything was assigned to it");
  return *node;
}

std::vector<NodePtr> lineage_of(const NodePtr& node) {
  std::vector<NodePtr> lineage{node};
  while (lineage.back()->input) lineage.push_back(lineage.back()->input);
  std::ranges::reverse(lineage);
  return lineage;
}

NodePtr source_node(const EnginePtr& engine, Schema schema, SourceOp op) {
  return std::make_shared<Node>(engine, nullptr, schema, std::move(op));
}

NodePtr map_node(NodePtr input, Step step) {
  const Schema schema = step.kernel->output;
  return make_after(std::move(input), schema, MapOp{std::move(step)});
}

NodePtr reduce_by_key_node(NodePtr input, Step combine, Step merge) {
  const Schema schema = merge.kernel->output;
  return make_after(std::move(input), schema, ReduceByKeyOp{std::move(combine), std::move(merge)});
}

NodePtr sort_node(NodePtr input, const Ordering& ordering, SourceLine line) {
  const Schema schema = checked(input).schema;
  return make_after(std::move(input), schema, SortOp{&ordering, line});
}

NodePtr cache_node(NodePtr input, SourceLine line) {
  const Schema schema = checked(input).schema;
  return make_after(std::move(input), schema, CacheOp{line});
}

NodePtr configure_node(NodePtr input, const StageConfig& config, SourceLine line) {
  const Schema schema = checked(input).schema;
  return make_after(std::move(input), schema, ConfigureOp{config, line});
}

}  // namespace hmr::detail
