// The plan of an action, as the engine executes it: stages, each from an input to a cache, a
// shuffle or the action's result. Every rank works out the same one, from facts that they all have.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "plan/node.hpp"
#include "sched/forecast.hpp"

namespace hmr::detail::plan {

using Reasons = std::vector<std::string>;

struct Scan {
  std::string name;
  // One of these two, from when the stage is refined.
  std::shared_ptr<UncutSource> listed{};
  std::shared_ptr<MaterializedDataset> held{};
  std::uint64_t bytes = 0;
  std::uint64_t splits = 0;
  // With no pass, each worker gets one split, or more if that would not stay in its cache.
  std::uint64_t splits_per_worker = 1;
  bool follows_gpus = false;  // a piece that is on a GPU is read there
  bool may_move = false;      // a rank that runs dry may take pieces over
  Reasons why{};
};

// A task takes one split.
struct CpuMap {
  Reasons why{};
};

struct GpuMap {
  std::uint64_t task_bytes = 1;  // at least one split, and no more than the memory allows
  bool keeps_output = false;     // on the device, if it is to be stored or reduced there
  Reasons why{};
};

struct CpuLocalCombiner {
  enum Mode : std::uint8_t { kAlways, kNever, kAdaptive, kAdaptiveFromOff, kPerSplit };

  Mode mode = kAlways;
  bool per_node = false;  // what a rank's workers and GPUs have combined is merged before it leaves
  Reasons why{};
};

// A table or a reduction for each block, in front of one for the device.
struct GpuLocalCombiner {
  Reasons why{};
};

struct Shuffle {
  enum Route : std::uint8_t {
    kAllToAll,
    kTreeIfSmall,  // all-to-all if a rank has more than `tree_bytes`
    kTree,
    kToRoot,
    kNone,  // each record is at its bucket's owner already
  };

  Route route = kAllToAll;
  std::uint32_t buckets = 0;  // a power of two, for a shuffle by key
  std::uint64_t tree_bytes = 0;
  ChannelKind channel = ChannelKind::kNetwork;
  Reasons why{};
};

// A task takes one bucket.
struct CpuReduce {
  Reasons why{};
};

struct GpuReduce {
  std::uint64_t least_kept_bytes = 0;  // a map task's output that is smaller goes through the host
  Reasons why{};
};

// One phase: the steps that a task runs, and the kinds of device that may take such tasks.
template <class OnCpu, class OnGpu>
struct Work {
  std::vector<Step> steps{};
  bool has_kernels = false;  // every step has
  std::string key{};         // of its rates in the profile
  std::optional<OnCpu> cpu = OnCpu();
  std::optional<OnGpu> gpu{};
  bool needs_both = false;
  bool is_placed = false;  // by the user, so no pass may change its devices
  Reasons why{};

  [[nodiscard]] DeviceUse use() const {
    if (!cpu || !gpu) return gpu ? DeviceUse::kGpus : DeviceUse::kCpus;
    return needs_both ? DeviceUse::kBoth : DeviceUse::kFastest;
  }

  void set_use(DeviceUse use) {
    if (use == DeviceUse::kGpus) cpu.reset();
    if (use != DeviceUse::kCpus) gpu.emplace();
    needs_both = use == DeviceUse::kBoth;
  }
};
using MapWork = Work<CpuMap, GpuMap>;
using ReduceWork = Work<CpuReduce, GpuReduce>;

enum class Ending : std::uint8_t { kCache, kReduceByKey, kArrange, kFold, kCollect, kWrite };

// Records on their way from one stage to later ones. They are freed with the last of those.
struct StageEdge {
  std::shared_ptr<MaterializedDataset> held{};  // from when they have been made
  std::size_t stage = 0;  // that makes them, from 1; 0 if they were there before
};

struct Join {
  bool is_broadcast = false;
  bool indexes_left = false;  // its rows are looked up, and those of the other side run past them
  bool tries_lookup = false;  // the faster way, if no key proves to be twice in the indexed side
  bool may_stream = false;    // only one map reads the result
};

struct Stage {
  NodePtr source{};                    // until it has been listed
  std::shared_ptr<StageEdge> input{};  // if there is no source
  std::shared_ptr<StageEdge> other{};  // the second input of an arrangement
  std::shared_ptr<StageEdge> result = std::make_shared<StageEdge>();

  Scan scan;
  // What one makes is stored for the next. There is none if stored records are cached or arranged.
  std::vector<MapWork> maps{};
  std::optional<CpuLocalCombiner> cpu_combiner{};
  std::optional<GpuLocalCombiner> gpu_combiner{};
  std::optional<Shuffle> shuffle{};
  std::optional<ReduceWork> reduce{};

  Ending ending = Ending::kCollect;
  std::string output{};  // the call that ends it, and its line
  Schema schema{};       // of what the maps make
  NodePtr
      cache{};  // for kCache: the node that is to keep the records, unless the action alone does
  std::optional<Arrangement> arrangement{};
  Schema arranged{};
  std::optional<Join> join{};
  Keying keying{};                 // for kReduceByKey
  bool fixes_order = false;        // of its reduction, for reproducible mode
  bool order_is_observed = false;  // so its shuffle must give the same one in every action
  std::shared_ptr<JoinChoices> join_choices{};  // for a join whose order is observed

  StageConfig config{};  // its own, without the job's
  SourceLine configured_at{};
  bool wants_reasons = false;  // they cost more than all the rest of a short stage's planning

  // For an ending that has them.
  // NOLINTBEGIN(bugprone-unchecked-optional-access): `value` throws if it has none
  [[nodiscard]] const Shuffle& shuffle_node() const { return shuffle.value(); }
  [[nodiscard]] const ReduceWork& reduce_work() const { return reduce.value(); }
  // NOLINTEND(bugprone-unchecked-optional-access)

  // Null unless the stage ends in such an arrangement.
  template <class How>
  [[nodiscard]] const How* how() const {
    return arrangement ? std::get_if<How>(&*arrangement) : nullptr;
  }

  [[nodiscard]] bool combines() const {
    return ending == Ending::kReduceByKey || ending == Ending::kFold;
  }
  [[nodiscard]] bool exchanges() const {
    return ending == Ending::kReduceByKey || (ending == Ending::kArrange && shuffle);
  }

  [[nodiscard]] bool keeps_keys() const {
    return std::ranges::all_of(maps, [](const MapWork& map) {
      return std::ranges::all_of(map.steps,
                                 [](const Step& step) { return step.kernel->keeps_keys; });
    });
  }
  // Of the records that it leaves, if they are partitioned by key.
  [[nodiscard]] std::uint32_t output_buckets() const {
    if (shuffle || arrangement) return shuffle ? shuffle->buckets : 0;
    return scan.held && keeps_keys() ? scan.held->buckets : 0;
  }

  template <class... Arguments>
  void note(Reasons& why, fmt::format_string<Arguments...> text, Arguments&&... arguments) const {
    if (wants_reasons) why.push_back(fmt::format(text, std::forward<Arguments>(arguments)...));
  }
};

struct Plan {
  std::string action;
  std::deque<Stage> stages{};  // each after those that it reads from
  std::vector<std::pair<NodePtr, std::shared_ptr<StageEdge>>> stored{};  // what is there before
};

}  // namespace hmr::detail::plan
