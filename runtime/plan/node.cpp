#include "plan/node.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <unordered_set>
#include <utility>

#include "base/fault.hpp"

namespace hmr::detail {
namespace {

NodePtr make_after(NodePtr input, Schema schema, Op op) {
  EnginePtr engine = checked(input).engine;
  return std::make_shared<Node>(std::move(engine), std::move(input), schema, std::move(op));
}

}  // namespace

std::shared_ptr<MaterializedDataset> MaterializedDataset::of(StoredPtr data) {
  const std::uint64_t splits = data->splits();
  const std::uint64_t bytes = data->bytes();
  return std::make_shared<MaterializedDataset>(MaterializedDataset{std::move(data), splits, bytes});
}

Node::Node(EnginePtr engine, NodePtr input, Schema schema, Op op)
    : engine(std::move(engine)), input(std::move(input)), schema(schema), op(std::move(op)) {}

std::uint64_t Node::next_number() {
  static std::atomic<std::uint64_t> made = 0;
  return ++made;
}

// A loop can build a lineage so long that releasing it by recursion would overflow the stack.
Node::~Node() {
  std::vector<NodePtr> unreferenced;
  const auto take_inputs = [&](Node& node) {
    for (NodePtr* each : {&node.input, &node.other}) {
      NodePtr taken = std::exchange(*each, nullptr);
      if (taken.use_count() == 1) unreferenced.push_back(std::move(taken));
    }
  };
  take_inputs(*this);
  while (!unreferenced.empty()) {
    const NodePtr last = std::move(unreferenced.back());
    unreferenced.pop_back();
    take_inputs(*last);
  }
}

Node& checked(const NodePtr& node) {
  if (!node) throw Error("a Dataset was used before anything was assigned to it");
  return *node;
}

std::vector<NodePtr> lineage_of(const NodePtr& node) {
  std::vector<NodePtr> lineage;
  std::unordered_set<const Node*> listed{nullptr};
  for (std::vector<NodePtr> path{node}; !path.empty();) {
    const Node& last = *path.back();
    if (!listed.contains(last.other.get())) {
      path.push_back(last.other);
    } else if (!listed.contains(last.input.get())) {
      path.push_back(last.input);
    } else {
      listed.insert(&last);
      lineage.push_back(std::move(path.back()));
      path.pop_back();
    }
  }
  return lineage;
}

NodePtr source_node(const EnginePtr& engine, Schema schema, SourceOp op) {
  return std::make_shared<Node>(engine, nullptr, schema, std::move(op));
}

NodePtr map_node(NodePtr input, Step step) {
  const Schema schema = step.kernel->output;
  return make_after(std::move(input), schema, MapOp{std::move(step)});
}

NodePtr reduce_by_key_node(NodePtr input, Step combine, Step merge, const Keying& keying) {
  const Schema schema = merge.kernel->output;
  return make_after(std::move(input), schema,
                    ReduceByKeyOp{std::move(combine), std::move(merge), keying});
}

void refuse_argument(const char* name, SourceLine line, const char* why) {
  throw Error(fmt::format("{} ({}): {}", name, to_string(line), why));
}

NodePtr operator_node(OperatorCall call, Schema result, NodePtr input) {
  return make_after(std::move(input), result, std::move(call));
}

NodePtr operator_node(OperatorCall call, Schema result, NodePtr input, NodePtr other) {
  if (checked(input).engine != checked(other).engine) {
    refuse_argument(call.name, call.line, "the datasets belong to different Contexts");
  }
  NodePtr node = make_after(std::move(input), result, std::move(call));
  node->other = std::move(other);
  return node;
}

NodePtr cache_node(NodePtr input, SourceLine line) {
  const Schema schema = checked(input).schema;
  return make_after(std::move(input), schema, CacheOp{line});
}

NodePtr configure_node(NodePtr input, const StageConfig& config, SourceLine line) {
  const Schema schema = checked(input).schema;
  return make_after(std::move(input), schema, ConfigureOp{config, line});
}

bool reads_view(const NodePtr& node) {
  return std::ranges::any_of(lineage_of(node), [](const NodePtr& each) {
    const auto* source = std::get_if<SourceOp>(&each->op);
    return source != nullptr && source->is_view;
  });
}

}  // namespace hmr::detail
