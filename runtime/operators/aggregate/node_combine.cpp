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

// What follows the batches that a rank passes up the tree.
struct Offer {
  std::vector<std::uint32_t> buckets{};  // of each batch
  std::uint64_t bytes = 0;               // of those
  std::uint64_t sent_below = 0;          // by the rank's descendants
  bool is_too_large = false;

  auto fields() { return std::tie(buckets, bytes, sent_below, is_too_large); }
};

class Delivery {
 public:
  Delivery(Engine& engine, const plan::Stage& stage, Buckets& buckets)
      : engine_(engine),
        stage_(stage),
        buckets_(buckets),
        merge_(engine, stage.reduce_work().steps.front(), SIZE_MAX) {}

  // The keys of different ranks may differ, so only the attempt can show whether they are few.
  bool by_tree() {
    Buffers merged = all_reduce(
        engine_.channel(), [&](const std::vector<Buffers>& children) { return join(children); });
    const auto offer = unpack<Offer>(merged.back());
    engine_.stats().add_tree(offer.sent_below + offer.bytes * (engine_.size() - 1),
                             !offer.is_too_large);
    for (std::size_t i = 0; i < offer.buckets.size(); ++i) {
      buckets_.receive(offer.buckets[i], merged[i]);
    }
    return !offer.is_too_large;
  }

  // Each rank has a few tasks for each worker, and each task a run of buckets.
  void directly() {
    const bool merges = stage_.cpu_combiner && stage_.cpu_combiner->per_node;
    PhaseWork work{.label = PhaseLabel{.name = "merge per rank", .is_shuffle = true},
                   .splits = {},
                   .run = {},
                   .exchange_options = engine_.exchange_options(stage_.shuffle_node().channel),
                   .receiver = buckets_.receiver()};
    for (const RankStats& rank : engine_.ranks()) {
      const std::uint64_t first = work.splits.empty() ? 0 : work.splits.back().splits.end;
      work.splits.push_back(
          {{first, first + (merges ? 4 * rank.threads : 1)}, static_cast<int>(work.splits.size())});
    }
    const Partition own = work.splits[engine_.rank()].splits;
    BuffersByBucket& withheld = buckets_.withheld().batches();
    work.run = [&](std::uint64_t split, Slot& slot, Exchange& exchange) {
      const auto from = [&](std::uint64_t task) {
        return withheld.lower_bound(share_start(buckets_.count(), own.size(), task - own.begin));
      };
      for (auto& [bucket, batches] : std::ranges::subrange(from(split), from(split + 1))) {
        Order order{split, 0};
        Buffers leaving = std::exchange(batches, {});
        for (Buffer& batch : merges ? merged(slot, std::move(leaving)) : std::move(leaving)) {
          buckets_.send(exchange, bucket, {order, std::move(batch)});
          ++order.part;
        }
      }
    };
    run_phase(engine_, work);
  }

 private:
  Buffers merged(Slot& slot, Buffers encoded) {
    if (encoded.size() == 1) return encoded;
    std::vector<Batch> batches;
    for (Buffer& each : encoded) {
      batches.push_back(Batch::decode(buckets_.schema(), std::move(each)));
    }
    batches = merge_.reduce(slot, batches);
    encoded.resize(batches.size());
    std::ranges::transform(batches, encoded.begin(), &Batch::bytes);
    return encoded;
  }

  // No task is running, so a slot is free.
  Buffers join(const std::vector<Buffers>& children) {
    Offer offer;
    BuffersByBucket all = buckets_.withheld().batches();
    for (const Buffers& child : children) {
      const auto theirs = unpack<Offer>(child.back());
      offer.is_too_large |= theirs.is_too_large;
      offer.sent_below += theirs.sent_below + theirs.bytes;
      for (std::size_t i = 0; i < theirs.buckets.size(); ++i) {
        all[theirs.buckets[i]].push_back(child[i]);
      }
    }
    Buffers message;
    for (auto each = all.begin(); each != all.end() && !offer.is_too_large; ++each) {
      for (Buffer& batch : merged(engine_.funnel().slots().front(), std::move(each->second))) {
        offer.buckets.push_back(each->first);
        offer.bytes += batch.size();
        message.push_back(std::move(batch));
      }
      offer.is_too_large = offer.bytes > stage_.shuffle_node().tree_bytes;
    }
    if (offer.is_too_large) {
      return {pack(Offer{.sent_below = offer.sent_below, .is_too_large = true})};
    }
    message.push_back(pack(std::move(offer)));
    return message;
  }

  Engine& engine_;
  const plan::Stage& stage_;
  Buckets& buckets_;
  StepRunner merge_;
};

}  // namespace

void deliver_withheld(Engine& engine, const plan::Stage& stage, Buckets& buckets,
                      std::uint64_t total_bytes) {
  if (total_bytes == 0) return;
  const plan::Machine& machine = engine.context().machine;
  const std::uint64_t tables = machine.cores + machine.gpus * kStreamSlots;
  Delivery delivery(engine, stage, buckets);
  const plan::Shuffle& shuffle = stage.shuffle_node();
  const bool may_be_small =
      shuffle.route == plan::Shuffle::kTreeIfSmall && total_bytes / tables <= shuffle.tree_bytes;
  if (!may_be_small || !delivery.by_tree()) delivery.directly();
  buckets.withheld().batches().clear();
}

}  // namespace hmr::detail
