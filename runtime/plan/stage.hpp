// The physical plan of an action. It is a list of stages, each of which runs from a source or a
// stored dataset to a cache, a shuffle, an operator or the action's result. The executor does what
// it says. Every rank works out the same plan, so none is sent.
#pragma once

#include <fmt/core.h>

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "plan/physical_operator.hpp"
#include "sched/forecast.hpp"

namespace hmr::detail::plan {

// The passes' explanations of a choice, for the printed plan.
using Reasons = std::vector<std::string>;

struct JoinKeys;

// Asks a scan to drop the rows whose value in `column` is not among a join's keys.
struct KeyRequest {
  std::size_t column;
  std::shared_ptr<JoinKeys> keys;
};

struct Scan {
  std::string name;
  // One of these two is set when the stage is optimized.
  std::shared_ptr<UncutSource> listed{};
  DatasetPtr stored{};

  std::uint64_t bytes = 0;
  std::uint64_t splits = 0;
  // A worker gets more splits than this if they would not fit in its cache.
  std::uint64_t splits_per_worker = 1;
  bool follows_gpus = false;  // a piece that lies on a GPU is read there
  bool may_move = false;      // pieces may be moved to faster ranks
  // What the plan needs of a listed source. The key requests become its filters when the stage
  // runs.
  ScanSpec spec{};
  std::vector<KeyRequest> key_requests{};
  Reasons why{};

  static Scan of(const DatasetPtr& stored, std::string name = {}) {
    return {.name = std::move(name),
            .stored = stored,
            .bytes = stored->bytes,
            .splits = stored->splits};
  }
};

struct CpuLocalCombiner {
  enum Mode : std::uint8_t { kAlways, kNever, kAdaptive, kAdaptiveFromOff, kPerSplit };

  Mode mode = kAlways;
  bool per_node = false;  // the tables of a rank's workers and GPUs are merged before they leave it
  Reasons why{};
};

// Each thread block has a table or a reduction, in front of one for the device.
struct GpuLocalCombiner {
  Reasons why{};
};

struct Shuffle {
  enum Route : std::uint8_t {
    kAllToAll,
    kTreeIfSmall,  // all-to-all if a rank has more than `tree_bytes`
    kTree,
    kToRoot,
    kNone,  // every record is on its key's rank already
  };

  Route route = kAllToAll;
  std::uint32_t buckets = 0;  // of a reduce_by_key; an operator chooses its own when it runs
  std::uint64_t tree_bytes = 0;
  ChannelKind channel = ChannelKind::kNetwork;
  Reasons why{};
};

// One phase: the steps that a task runs, and the kinds of device that may take its tasks. A CPU's
// task is one split of a map, or one bucket of a reduce.
struct Work {
  std::vector<Step> steps{};
  bool has_kernels = false;  // every step has a GPU kernel, or the operator has a GPU form
  std::string key{};         // of its rates in the profile
  DeviceUse use = DeviceUse::kCpus;
  bool is_placed = false;  // its devices are settled, so no later pass may change them
  Reasons why{};

  // The rest matters only on GPUs. The first two are for a map, and the third for a reduce.
  std::uint64_t task_bytes = 1;  // a task has at least one split, and no more than fits in memory
  bool keeps_output = false;     // on the device, to be stored or reduced there
  std::uint64_t least_kept_bytes = 0;  // a map task's output goes through the host if it is smaller
  Reasons why_on_gpus{};

  [[nodiscard]] bool uses_cpus() const { return use != DeviceUse::kGpus; }
  [[nodiscard]] bool uses_gpus() const { return use != DeviceUse::kCpus; }
};

// Whether such a join must know which of its indexed rows have found a match.
inline bool marks_matches(JoinKind kind, bool builds_left) {
  return kind == JoinKind::kFull || (builds_left && kind != JoinKind::kInner);
}

struct Join {
  JoinKind kind = JoinKind::kInner;
  // The side that is guessed to be smaller is computed first, so that it can filter the other.
  bool is_left_first = false;
  // By side, the guessed bytes in each row that this action does not need, but a later one may.
  std::array<std::uint64_t, 2> pruned_row_bytes{};
  JoinStrategy strategy = JoinStrategy::kPartitioned;
  bool builds_left = false;
  // What the indexes of one pipeline may take on a rank, and so on each GPU that must run it.
  std::uint64_t index_room = 0;
  bool fits_gpus = false;  // each GPU has room for the index of a join in place
  // The result is sorted into an order that does not depend on the strategy or the ranks. The right
  // side is then the build side, and hot keys are not spread.
  bool has_canonical_order = false;

  std::shared_ptr<JoinChoices> choices{};  // those of earlier actions, if the order is observed
};

enum class Ending : std::uint8_t { kCache, kReduceByKey, kOperator, kFold, kCollect, kWrite };

// A guess of a dataset's size, made before any stage has run.
struct Estimate {
  double rows = 0;
  double share = 1;  // of the rows that it would have without any filter
};

// A dataset that one stage produces and later ones read. It is freed with the last of those.
struct StageEdge {
  DatasetPtr stored{};    // set once it has been produced
  std::size_t stage = 0;  // the producer's number, from 1; zero if it was stored before the action
  Estimate estimate{};
  // Its one reader can take it as it is made, so the producer need not store it.
  bool may_stream = false;
};

// One key column of the side of a join that is computed first.
struct JoinKeys {
  std::string join;  // names it, with its line
  std::shared_ptr<StageEdge> side;
  std::size_t column;
  ColumnType type;
  // Set if the keys may be used only if the join then streams this many guessed rows.
  std::optional<double> streamed_rows{};
  std::uint64_t index_room = 0;               // as in Join
  std::shared_ptr<const KeyFilter> filter{};  // made for the first scan that uses it
};

struct Stage {
  NodePtr source{};                    // set until the source has been listed
  std::shared_ptr<StageEdge> input{};  // set if there is no source
  std::shared_ptr<StageEdge> other{};  // the second input of an operator
  std::shared_ptr<StageEdge> result = std::make_shared<StageEdge>();

  Scan scan;
  // Each map's output is stored for the next. A stage that passes stored records straight to a
  // cache or an operator has none.
  std::vector<Work> maps{};
  Schema schema{};  // of the last map's output
  std::optional<CpuLocalCombiner> cpu_combiner{};
  std::optional<GpuLocalCombiner> gpu_combiner{};
  // The partitioning that the ending may rely on, of the maps' output and of `other`.
  std::array<Partitioning, 2> input_partitioning{};
  std::optional<Shuffle> shuffle{};
  std::optional<Work> reduce{};

  Ending ending = Ending::kCollect;
  std::string output{};  // names the call that ends the stage, with its line
  NodePtr cache{};       // for kCache: the node that keeps the records, if they outlast the action
  const Node* last = nullptr;  // whose records it makes, if any; valid until the first stage runs
  Keying keying{};             // for kReduceByKey
  OperatorPtr op{};            // for kOperator, as are the next four
  Schema other_schema{};
  Schema result_schema{};
  ColumnSet wanted{};  // of the result
  std::optional<Join> join{};

  bool is_reproducible = false;    // reproducible mode fixes the order of its reduction
  bool order_is_observed = false;  // its result must have the same order in every action
  StageConfig config{};            // what `with` has set, without the job's settings
  SourceLine configured_at{};
  bool wants_reasons = false;  // formatting them costs more than planning a short stage does

  // NOLINTBEGIN(bugprone-unchecked-optional-access): `value` throws if the stage has none
  [[nodiscard]] const Shuffle& shuffle_node() const { return shuffle.value(); }
  [[nodiscard]] const Work& reduce_work() const { return reduce.value(); }
  // NOLINTEND(bugprone-unchecked-optional-access)

  [[nodiscard]] bool combines() const {
    return ending == Ending::kReduceByKey || ending == Ending::kFold;
  }
  // Whether its maps run as a later stage reads their output.
  [[nodiscard]] bool is_streamed() const { return ending == Ending::kCache && result->may_stream; }
  // Whether a GPU could make its result as a stream.
  [[nodiscard]] bool streams_on_gpus() const;
  // For a join: the side that is computed first, and the other.
  [[nodiscard]] const std::shared_ptr<StageEdge>& first_side() const {
    return join && join->is_left_first ? input : other;
  }
  [[nodiscard]] const std::shared_ptr<StageEdge>& second_side() const {
    return join && join->is_left_first ? other : input;
  }

  // Whether it ends in a shuffle among all ranks, and not in a gather to one.
  [[nodiscard]] bool exchanges() const {
    return ending == Ending::kReduceByKey || (ending == Ending::kOperator && shuffle);
  }
  [[nodiscard]] bool shuffles_by_key() const;
  [[nodiscard]] bool has_partitioned_inputs() const;
  [[nodiscard]] Partitioning partitioning_after_maps() const;
  // For an operator that partitions by key, the number of buckets is only a guess.
  [[nodiscard]] Partitioning expected_partitioning() const;

  template <class... Arguments>
  void note(Reasons& why, fmt::format_string<Arguments...> text, Arguments&&... arguments) const {
    if (wants_reasons) why.push_back(fmt::format(text, std::forward<Arguments>(arguments)...));
  }
};

struct Plan {
  std::string action;
  std::deque<Stage> stages{};  // each comes after those that it reads from
  std::vector<std::pair<NodePtr, std::shared_ptr<StageEdge>>> stored{};  // before the action
};

}  // namespace hmr::detail::plan
