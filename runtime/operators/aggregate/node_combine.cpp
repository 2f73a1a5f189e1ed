#include "operators/aggregate/node_combine.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>
#include <utility>

#include "base/arithmetic.hpp"
#include "exec/cpu/step_runner.hpp"
#include "exec/phase.hpp"

namespace hmr::detail {
namespace {

// Describes the batches that a rank passes up the tree, and is sent after them.
struct TreeHeader {
  std::vector<std::uint32_t> buckets{};  // of each batch
  std::uint64_t bytes = 0;               // of those batches
  std::uint64_t sent_below = 0;          // by the rank's descendants
  bool is_too_large = false;

  auto fields() { return std::tie(buckets, bytes, sent_below, is_too_large); }
};

class NodeCombine {
 public:
  NodeCombine(Engine& engine, const plan::Stage& stage, CombinedPairs& pairs)
      : engine_(engine),
        stage_(stage),
        pairs_(pairs),
        merge_(engine, stage.reduce_work().steps.front(), SIZE_MAX) {}

  // Different ranks may have different keys, so only trying shows whether the merged pairs are few.
  // Returns false if they are not.
  bool by_tree() {
    Buffers merged = all_reduce(
        engine_.channel(), [&](const std::vector<Buffers>& children) { return join(children); });
    const auto header = unpack<TreeHeader>(merged.back());
    engine_.stats().add_tree(header.sent_below + header.bytes * (engine_.size() - 1),
                             !header.is_too_large);
    for (std::size_t i = 0; i < header.buckets.size(); ++i) {
      if (!shuffle_.owns(header.buckets[i])) continue;
      shuffle_.adopt(header.buckets[i], {{}, ManagedBuffer(merged[i])});
    }
    return !header.is_too_large;
  }

  // Each rank has a few tasks for each worker, and each task a run of buckets.
  void directly() {
    const bool merges = stage_.cpu_combiner && stage_.cpu_combiner->per_node;
    std::vector<int> owners;
    for (int rank = 0; rank < engine_.size(); ++rank) {
      owners.insert(owners.end(), merges ? 4 * engine_.ranks()[rank].threads : 1, rank);
    }
    const std::vector<SplitRun> tasks = tasks_on(owners);
    const Partition own = tasks[engine_.rank()].splits;
    BuffersByBucket& waiting = pairs_.node_buffer().batches();
    const auto send = [&](std::uint64_t split, Slot& slot, Exchange& exchange) {
      const auto from = [&](std::uint64_t task) {
        return waiting.lower_bound(share_start(shuffle_.buckets(), own.size(), task - own.begin));
      };
      for (auto& [bucket, batches] : std::ranges::subrange(from(split), from(split + 1))) {
        Order order{split, 0};
        Buffers leaving = std::exchange(batches, {});
        for (Buffer& batch : merges ? merged(slot, std::move(leaving)) : std::move(leaving)) {
          shuffle_.send(exchange, bucket, {order, std::move(batch)});
          ++order.part;
        }
      }
    };
    run_phase(engine_, {.label = PhaseLabel{.name = "merge per rank", .is_shuffle = true},
                        .splits = tasks,
                        .run = send,
                        .exchange_options = engine_.exchange_options(stage_.shuffle_node().channel),
                        .receiver = shuffle_.receiver()});
  }

 private:
  Buffers merged(Slot& slot, Buffers encoded) {
    if (encoded.size() == 1) return encoded;
    std::vector<Batch> batches;
    for (Buffer& each : encoded) {
      batches.push_back(Batch::decode(shuffle_.schema(), std::move(each)));
    }
    batches = merge_.reduce(slot, batches);
    encoded.resize(batches.size());
    std::ranges::transform(batches, encoded.begin(), &Batch::bytes);
    return encoded;
  }

  // No task is running, so a slot is free.
  Buffers join(const std::vector<Buffers>& children) {
    TreeHeader header;
    BuffersByBucket all = pairs_.node_buffer().batches();
    for (const Buffers& child : children) {
      const auto theirs = unpack<TreeHeader>(child.back());
      header.is_too_large |= theirs.is_too_large;
      header.sent_below += theirs.sent_below + theirs.bytes;
      for (std::size_t i = 0; i < theirs.buckets.size(); ++i) {
        all[theirs.buckets[i]].push_back(child[i]);
      }
    }
    Buffers message;
    for (auto each = all.begin(); each != all.end() && !header.is_too_large; ++each) {
      for (Buffer& batch : merged(engine_.funnel().slots().front(), std::move(each->second))) {
        header.buckets.push_back(each->first);
        header.bytes += batch.size();
        message.push_back(std::move(batch));
      }
      header.is_too_large = header.bytes > stage_.shuffle_node().tree_bytes;
    }
    if (header.is_too_large) {
      return {pack(TreeHeader{.sent_below = header.sent_below, .is_too_large = true})};
    }
    message.push_back(pack(std::move(header)));
    return message;
  }

  Engine& engine_;
  const plan::Stage& stage_;
  CombinedPairs& pairs_;
  Shuffle& shuffle_ = pairs_.shuffle();
  StepRunner merge_;
};

}  // namespace

void flush_node_buffers(Engine& engine, const plan::Stage& stage, CombinedPairs& pairs,
                        std::uint64_t total_bytes) {
  if (total_bytes == 0) return;
  const plan::Machine& machine = engine.context().machine;
  const std::uint64_t tables = machine.cores + machine.gpus * kStreamSlots;
  NodeCombine combine(engine, stage, pairs);
  const plan::Shuffle& shuffle = stage.shuffle_node();
  const bool may_be_small =
      shuffle.route == plan::Shuffle::kTreeIfSmall && total_bytes / tables <= shuffle.tree_bytes;
  if (!may_be_small || !combine.by_tree()) combine.directly();
  pairs.node_buffer().batches().clear();
}

}  // namespace hmr::detail
