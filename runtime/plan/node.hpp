// A lineage: each node names its inputs and what is done to them. Building one does no work.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <hmr/runtime/operators.hpp>
#include <hmr/runtime/plan.hpp>

#include "io/input_file.hpp"
#include "source/stored_batches.hpp"

namespace hmr::detail {

// All that a dataset's records depend on, as digests that no rank count or setting has a part in.
struct LineageDigest {
  std::uint64_t code = 0;
  std::uint64_t captures = 0;  // and arguments
  std::uint64_t inputs = 0;
  // Not empty if the records may depend on more, such as a global that a plain lambda reads.
  std::string why_opaque{};

  [[nodiscard]] bool is_opaque() const { return !why_opaque.empty(); }
};

struct CheckpointName {
  std::string name;
  SourceLine line;
  std::uint64_t use = 0;  // how many checkpoints and loops of this run have had the name before
};

struct SourceOp {
  std::string name;      // the call that made it, such as "read_lines"
  std::string what;      // its arguments, as in "the ranks differ in ..."
  std::uint64_t digest;  // of those
  // Collective. Lists the input; each action does that anew.
  std::function<std::shared_ptr<UncutSource>(const TaskRunner&)> open;
  std::shared_ptr<InputPaths> files{};  // null unless it reads some
  bool is_custom = false;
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
  Keying keying;
};
struct CacheOp {
  SourceLine line;
};
struct ConfigureOp {
  StageConfig config;
  SourceLine line;
};

// Records in the cluster's memory, with what every rank knows of how they lie there.
struct MaterializedDataset {
  std::shared_ptr<const StoredBatches>
      data{};  // null in a plan that is only explained, or if `unstored`
  std::uint64_t splits = 0;
  std::uint64_t bytes = 0;
  // If a shuffle made them: no key twice, and each at its bucket's owner.
  std::uint32_t buckets = 0;
  double share_on_gpus = 0;
  double seconds_on_cpus = 0;  // of stages over them that a GPU could have run
  // Some cells point into a rank's own memory, which `anchor` keeps. Only its CPUs can read those.
  bool is_anchored = false;
  std::shared_ptr<const void> anchor{};
  bool has_fixed_cuts = false;  // where its pieces end depends on the records alone
  // Makes the pieces as they are read, for the one map that does.
  std::shared_ptr<const Source> unstored{};

  static std::shared_ptr<MaterializedDataset> of(std::shared_ptr<const StoredBatches> data);
};

// What a LocalOp or a CacheOp becomes once it has been computed. It no longer has an input.
struct StoredOp {
  std::shared_ptr<MaterializedDataset> held;
  std::uint64_t serial;  // the same on all ranks
};

using Op = std::variant<SourceOp, LocalOp, MapOp, ReduceByKeyOp, ArrangeOp, CacheOp, ConfigureOp,
                        StoredOp>;

// The choices that decide the order of a join's result. They depend on sizes in memory, which vary
// a little between actions. So later actions repeat those of the first, if the order is observed.
struct JoinChoices {
  std::array<std::uint64_t, 2> rows{};  // of the inputs that they were made for
  bool are_made = false;
  bool indexes_left = false;
  bool is_broadcast = false;
  bool is_lookup = false;
  std::size_t buckets = 0;
  Batch hot_keys{};
  bool divides_buckets = false;  // some bucket is too large for a worker
};

struct Node {
  Node(EnginePtr engine, NodePtr input, Schema schema, Op op);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node();

  // It is greater than the number of every node that was made before.
  static std::uint64_t next_number();

  std::uint64_t number = next_number();
  EnginePtr engine;
  NodePtr input;
  NodePtr other;  // the second input of an ArrangeOp that has two
  Schema schema;  // of its records, unless they are raw
  Op op;
  std::optional<LineageDigest>
      origin;  // of stored records, if the job has a folder for checkpoints
  std::optional<CheckpointName> checkpoint;  // for a cache, until it has been written or read back
  std::shared_ptr<JoinChoices> join_choices;
  std::uint64_t times_computed = 0;  // by actions that read all of it; only in a job with a report
  // The inputs that stored records have come from, which no writer may harm.
  std::vector<std::string> made_from_paths;
};

NodePtr source_node(const EnginePtr& engine, Schema schema, SourceOp op);

// Throws for the node of a Dataset that was never assigned.
Node& checked(const NodePtr& node);

// `node` and all that it is made from, each once and after its inputs.
std::vector<NodePtr> lineage_of(const NodePtr& node);

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace hmr::detail
