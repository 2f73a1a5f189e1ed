// A plan: each node names its input and what is done to it. Building one does no work.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include <hmr/runtime/plan.hpp>

#include "store/stored.hpp"

namespace hmr::detail {

struct SourceOp {
  std::string name;      // the call that made it, such as "read_lines"
  std::string what;      // its arguments, as in "the ranks differ in ..."
  std::uint64_t digest;  // of those
  // Collective. Lists the input; each action does that anew.
  std::function<std::shared_ptr<UncutSource>(Channel&)> open;
};
// This rank's records, until an action tells the other ranks about them.
struct LocalOp {
  std::vector<Piece> pieces;
  std::uint64_t digest;
};
struct MapOp {
  Step step;
};
struct ReduceByKeyOp {
  Step combine;
  Step merge;
};
struct SortOp {
  const Ordering* ordering;
};
struct CacheOp {};
// What a LocalOp or a CacheOp becomes once it has been computed. It no longer has an input.
struct StoredOp {
  std::shared_ptr<const Stored> data;
  std::uint64_t serial;  // the same on all ranks
};

using Op = std::variant<SourceOp, LocalOp, MapOp, ReduceByKeyOp, SortOp, CacheOp, StoredOp>;

struct Node {
  Node(EnginePtr engine, NodePtr input, Schema schema, Op op);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node();

  EnginePtr engine;
  NodePtr input;
  Schema schema;  // of its records, unless they are raw
  Op op;
};

NodePtr source_node(const EnginePtr& engine, Schema schema, SourceOp op);

// Throws for the node of a Dataset that was never assigned.
Node& checked(const NodePtr& node);

// The nodes from the source down to `node`.
std::vector<NodePtr> lineage_of(const NodePtr& node);

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace hmr::detail
