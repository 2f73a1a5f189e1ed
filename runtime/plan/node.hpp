// The logical plan. Each node names its inputs and what is done to them, and a node with all that
// it is made from is a lineage. Building a node does no work.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "io/input_file.hpp"
#include "plan/partitioning.hpp"
#include "source/predicate.hpp"
#include "source/stored_batches.hpp"

#include <hmr/runtime/operators.hpp>
#include <hmr/runtime/plan.hpp>

namespace hmr::detail {

// Digests of all that a dataset's records depend on. No setting or number of ranks affects them.
// The manual and the manifest call this a checkpoint's origin.
struct LineageDigest {
  std::uint64_t code = 0;
  std::uint64_t captures = 0;  // with the operators' arguments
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

using StoredPtr = std::shared_ptr<const StoredBatches>;

struct Backing;
struct MaterializedDataset;

// Records that are made as their one reader scans them, and so are never stored.
struct StreamedRecords {
  std::shared_ptr<const Source> source{};  // null in a plan that is only explained
  Schema schema{};
  // The listed sources that it reads, which are concluded when it has been read.
  std::vector<std::shared_ptr<UncutSource>> inputs{};
  std::uint64_t probes = 0;       // the joins that a record passes through
  std::uint64_t index_bytes = 0;  // what those take on each rank
  // A GPU can make them too, and `use` says which devices do if they are stored after all.
  bool has_kernels = true;
  DeviceUse use = DeviceUse::kCpus;
  // The stored dataset that they are made from, if any. The cost model tracks where that lies.
  std::shared_ptr<MaterializedDataset> origin{};
};

// A computed dataset, with what every rank knows of how it lies in the cluster's memory.
struct MaterializedDataset {
  StoredPtr data{};  // null in a plan that is only explained, or if it is streamed
  std::uint64_t splits = 0;
  std::uint64_t bytes = 0;
  Partitioning partitioning{};
  double share_on_gpus = 0;
  double seconds_on_cpus = 0;  // spent on it by stages that a GPU could have run
  // Some cells point into their rank's memory, which `anchor` keeps alive. Only that rank's CPUs
  // can read them.
  bool is_anchored = false;
  std::shared_ptr<const void> anchor{};
  bool has_fixed_cuts = false;  // the bounds of its pieces depend on the records alone
  std::optional<StreamedRecords> streamed{};
  std::shared_ptr<const Backing> backing{};  // of a cache, if the job saves its progress

  static std::shared_ptr<MaterializedDataset> of(StoredPtr data);

  // This is a guess unless the dataset is stored.
  [[nodiscard]] std::uint64_t rows() const {
    return data ? data->rows() : bytes / kGuessedRowBytes;
  }
  static constexpr std::uint64_t kGuessedRowBytes = 16;
};

using DatasetPtr = std::shared_ptr<MaterializedDataset>;

struct SourceOp {
  std::string name;      // the call that made it, such as "read_lines"
  std::string what;      // names its arguments, to complete "the ranks differ in ..."
  std::uint64_t digest;  // of those arguments
  // Collective. Lists the input, which each action does anew. It may leave out files in which no
  // record satisfies `wanted`.
  std::function<std::shared_ptr<UncutSource>(const TaskRunner&, const Predicate& wanted)> open;
  std::shared_ptr<InputPaths> files{};  // null unless it reads files
  bool is_custom = false;
  bool is_view = false;  // `open` returns a MemoryView, whose records may differ in every action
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

// What a LocalOp or a CacheOp becomes once it has been computed. Its node no longer has an input.
struct StoredOp {
  DatasetPtr dataset;
  std::uint64_t serial;  // the same on all ranks
};

using Op = std::variant<SourceOp, LocalOp, MapOp, ReduceByKeyOp, OperatorCall, CacheOp, ConfigureOp,
                        StoredOp>;

enum class JoinStrategy : std::uint8_t {
  kPartitioned,  // both sides are partitioned by key, and each bucket is joined by itself
  kBroadcast,    // every rank gets a copy of the build side
  kLocal,        // equal keys share a rank already, which indexes its build rows in place
};

// The choices that decide the order of a join's result. They depend on sizes in memory, which vary
// a little between actions. So if the order is observed, later actions repeat those of the first.
struct JoinChoices {
  // Of the inputs that they were made for. A join in place depends only on its build side's.
  std::optional<std::array<std::uint64_t, 2>> rows{};
  JoinStrategy strategy = JoinStrategy::kPartitioned;
  bool builds_left = false;
  // The rest is for a partitioned join.
  std::uint32_t buckets = 0;
  Batch hot_keys{};
  bool divides_buckets = false;  // some bucket is too large for a worker's memory
};

struct Node {
  Node(EnginePtr engine, NodePtr input, Schema schema, Op op);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node();

  // Returns a number greater than that of every node so far.
  static std::uint64_t next_number();

  std::uint64_t number = next_number();
  EnginePtr engine;
  NodePtr input;
  NodePtr other;  // the second input of an operator that has two
  Schema schema;  // of its records, unless they are raw lines or integers
  Op op;
  std::optional<LineageDigest> digest;  // of a cache, if the job has a checkpoint folder
  LineageDigest last_digest;            // of any node, as the latest action has found it
  // Set for a cache that an earlier attempt of the job has computed, and that this one has skipped.
  // What computing it adds to counters has been added already.
  bool is_skipped = false;
  std::optional<CheckpointName> checkpoint;  // set until the checkpoint is written or read back
  std::shared_ptr<JoinChoices> join_choices;
  std::uint64_t times_computed = 0;  // counts the actions that read all of it, for the report
  // The files that stored records were read from, which no writer may overwrite.
  std::vector<std::string> made_from_paths;
};

NodePtr source_node(const EnginePtr& engine, Schema schema, SourceOp op);

// Whether the node's records are made from a view of the program's memory that has yet to be read.
bool reads_view(const NodePtr& node);

// Throws if the node is that of a Dataset that was never assigned.
Node& checked(const NodePtr& node);

// Returns `node` and all that it is made from, each once and after its inputs.
std::vector<NodePtr> lineage_of(const NodePtr& node);

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace hmr::detail
