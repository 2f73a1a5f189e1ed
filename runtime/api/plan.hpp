// The untyped calls behind the DSL: the first group builds a plan, the second runs one.
// Only the thread that made the engine may call them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <hmr/abi/kernel.hpp>
#include <hmr/runtime/column_set.hpp>
#include <hmr/runtime/config.hpp>

namespace hmr::detail {

class Engine;
struct Node;
using EnginePtr = std::shared_ptr<Engine>;
using NodePtr = std::shared_ptr<Node>;

// A fused stage with what it captured.
struct Step {
  const Kernel* kernel = nullptr;
  std::shared_ptr<const void> stage;
  SourceLine line;
  ColumnSet wanted{};  // of its output; the planner narrows this in its own copy of the step
};

struct LambdaUse {
  const char* operation;  // the operator or the sink that calls it
  SourceLine line;
  bool is_marked;
};
struct LambdaList : std::vector<LambdaUse> {};

// A stage's captures, serialized for a GPU.
struct Captured {
  std::string wire;
  std::vector<SourceLine> lambdas;
};

// Records in the caller's memory. `write` appends some of them to a batch.
struct LocalRecords {
  Schema schema;
  const void* container;
  std::size_t size;
  void (*write)(const void* container, std::size_t begin, std::size_t end, Output&);
};

NodePtr range_node(const EnginePtr& engine, std::int64_t begin, std::int64_t end);
NodePtr lines_node(const EnginePtr& engine, std::vector<std::string> paths);

struct EdgeReading {
  bool needs_weights = false;         // on all lines or on none, and not negative
  bool declares_vertices = false;     // a matrix also yields a loop for each of its indices
  bool is_vertex_list = false;        // each line has one id, and yields a loop
  std::uint64_t budget = UINT64_MAX;  // in bytes, for the loops of the declared vertices
};
NodePtr edges_node(const EnginePtr& engine, std::vector<std::string> paths, Schema edge,
                   EdgeReading reading);

NodePtr replicated_node(const EnginePtr& engine, LocalRecords records, std::uint64_t digest);
NodePtr local_node(const EnginePtr& engine, LocalRecords records);
// Reads `records` again in every action. They must outlive the node.
NodePtr view_node(const EnginePtr& engine, LocalRecords records);
NodePtr map_node(NodePtr input, Step step);
NodePtr reduce_by_key_node(NodePtr input, Step combine, Step merge, const Keying& keying);
NodePtr cache_node(NodePtr input, SourceLine line);
NodePtr checkpoint_node(NodePtr input, const std::string& name, SourceLine line);
NodePtr configure_node(NodePtr input, const StageConfig& config, SourceLine line);

// An action's result, the same on every rank.
struct Rows {
  std::vector<BatchView> batches;
  std::shared_ptr<const void> owner;
};

inline constexpr std::uint64_t kAllRows = UINT64_MAX;

// The first `limit` rows.
Rows gather(const NodePtr& node, std::uint64_t limit, SourceLine line);
// The first `limit` rows by `ordering`, with only their last columns, which are those of `result`.
Rows gather_top(const NodePtr& node, std::uint64_t limit, const Ordering& ordering, Schema result,
                SourceLine line);
// The rows of this rank. Those of all ranks, by rank, are the dataset in its order.
Rows gather_local(const NodePtr& node, SourceLine line);
// Reduces all of `partials` with `merge`, which may be given its own results. The final merge runs
// on rank 0.
Rows fold(const NodePtr& partials, const Step& merge, SourceLine line);
// The plan by which `node` would be collected. It lists the input, but runs no stage.
std::string plan_of(const NodePtr& node, Explain format, SourceLine line);
// Writes that plan to standard error, on rank 0.
void print_plan_of(const NodePtr& node, Explain format, SourceLine line);
// Keeps `rows` alive for as long as the engine of `node`.
void retain(const NodePtr& node, const Rows& rows);

}  // namespace hmr::detail
