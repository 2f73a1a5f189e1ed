// One side of a join is indexed, and the rows of the other probe that index.
#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "base/arithmetic.hpp"
#include "data/key_index.hpp"
#include "data/scatter.hpp"
#include "net/on_all_ranks.hpp"
#include "operators/arrange.hpp"
#include "operators/join/join_writer.hpp"

namespace hmr::detail {
namespace {

class Joiner {
 public:
  Joiner(const OperatorPhases& all, const Joining& how, bool indexes_left)
      : all_(all), how_(how), indexes_left_(indexes_left), room_(all.engine.partitioner()) {}

  [[nodiscard]] std::shared_ptr<MaterializedDataset> by_broadcast(
      const Batch& indexed, const StoredBatches& probing) const {
    const auto index = index_on_all_ranks(indexed);
    return all_.make_from(probing,
                          [&](const Batch& batch, std::uint64_t /*first_row*/,
                              const OperatorPhases::Keep& keep) { probe(*index, batch, keep); });
  }

  // A key that would swamp its bucket has its probing rows dealt round, and its indexed rows copied
  // to every bucket.
  [[nodiscard]] std::shared_ptr<MaterializedDataset> by_hashing(StoredPtr indexed,
                                                                StoredPtr probing,
                                                                JoinChoices& choices) const {
    if (!choices.are_made) {
      choices.buckets = all_.buckets_for(*indexed, probing.get());
      choices.hot_keys = hot_keys(*indexed, *probing, choices.buckets);
    }
    const std::size_t buckets = choices.buckets;
    const auto hot = index_on_all_ranks(choices.hot_keys);
    const Dealt to_index = all_.deal(
        std::move(indexed), buckets,
        [&](const Batch& batch, std::uint64_t /*first_row*/, const OperatorPhases::Send& send) {
          const auto chosen =
              choose_buckets(batch, *hot, buckets, [&](std::size_t) { return buckets; });
          scatter({&batch, 1}, chosen, buckets + 1, {[&](std::size_t bucket, const Batch& part) {
                    if (bucket != buckets) return send.take(bucket, part);
                    for (std::size_t each = 0; each < buckets; ++each) send.take(each, part);
                  }});
        });
    const Dealt to_probe = all_.deal(
        std::move(probing), buckets,
        [&](const Batch& batch, std::uint64_t first_row, const OperatorPhases::Send& send) {
          const auto anywhere = [&](std::size_t row) {
            return scrambled(first_row + row) % buckets;
          };
          scatter({&batch, 1}, choose_buckets(batch, *hot, buckets, anywhere), buckets, send);
        });
    // Buckets that have fitted before have the same rows now, whatever their padding weighs.
    const std::uint64_t per_worker = all_.engine.budget().per_worker;
    const bool have_fitted = choices.are_made && !choices.divides_buckets;
    const ExternalPartitioner room =
        have_fitted ? ExternalPartitioner(room_.buffer_manager(), 2 * per_worker) : room_;
    std::atomic<bool> has_divided = false;
    const auto join_bucket = [&](std::uint64_t bucket, const OperatorPhases::Keep& keep) {
      std::vector<SpillableBatches> sides;
      sides.push_back(to_index.take(bucket));
      sides.push_back(to_probe.take(bucket));
      if (sides[0].load() > per_worker) has_divided = true;
      room.part_keys(std::move(sides), 1, how_.keying,
                     [&](std::vector<SpillableBatches>& piles, bool is_one_key) {
                       is_one_key ? join_one_key(piles[0], piles[1], *hot, keep)
                                  : join_piles(piles[0].take_all(), piles[1], *hot, keep);
                     });
    };
    auto matches = all_.make(bucket_runs(buckets, all_.engine.size()), join_bucket);
    if (!choices.are_made && all_.order_is_observed) {
      choices.divides_buckets =
          std::ranges::max(all_gather(all_.engine.channel(), int{has_divided})) != 0;
    }
    return matches;
  }

 private:
  // Reading a key may run a serializer of the user's, which may throw.
  [[nodiscard]] std::unique_ptr<const KeyIndex> index_on_all_ranks(const Batch& batch) const {
    std::unique_ptr<const KeyIndex> index;
    on_all_ranks(all_.engine.channel(),
                 [&] { index = std::make_unique<KeyIndex>(batch, how_.keying); });
    return index;
  }

  // Those that have a bucket's worth of the probing rows, and few enough indexed ones to copy.
  [[nodiscard]] Batch hot_keys(const StoredBatches& indexed, const StoredBatches& probing,
                               std::size_t buckets) const {
    constexpr std::uint64_t kMostCopiedBytes = std::uint64_t{256} << 10;
    constexpr std::size_t kFewestSightings = 4;
    // A key's matches would come in an order that the buckets decide.
    if (all_.engine.context().settings.is_reproducible) return concatenate(probing.schema(), {});
    std::vector<std::uint64_t> positions;
    const auto sample = index_on_all_ranks(all_.sample(probing, buckets, positions));
    std::vector<RowRef> hot;
    for (std::uint32_t key = 0; key < sample->keys(); ++key) {
      if (sample->rows_of(key).size() >= std::max(positions.size() / buckets, kFewestSightings)) {
        hot.push_back(sample->rows_of(key)[0]);
      }
    }
    if (!hot.empty() && indexed.bytes() > kMostCopiedBytes) {
      const auto partners = index_on_all_ranks(all_.sample(indexed, buckets, positions));
      std::vector<std::uint32_t> found;
      on_all_ranks(all_.engine.channel(), [&] { found = partners->find(sample->batch()); });
      std::erase_if(hot, [&](RowRef key) {
        return found[key.row] != KeyIndex::kAbsent &&
               partners->rows_of(found[key.row]).size() * (indexed.bytes() / positions.size()) >
                   kMostCopiedBytes;
      });
    }
    return select_rows(probing.schema(), {&sample->batch(), 1}, hot);
  }

  template <class IfHot>
  [[nodiscard]] std::vector<std::uint32_t> choose_buckets(const Batch& batch, const KeyIndex& hot,
                                                          std::size_t buckets,
                                                          const IfHot& if_hot) const {
    std::vector<std::uint32_t> chosen = buckets_by_key(batch, how_.keying, buckets);
    if (hot.keys() == 0) return chosen;
    const std::vector<std::uint32_t> found = hot.find(batch);
    for (std::size_t row = 0; row < found.size(); ++row) {
      if (found[row] != KeyIndex::kAbsent) chosen[row] = if_hot(row);
    }
    return chosen;
  }

  [[nodiscard]] bool keeps_unmatched(bool is_left) const {
    return how_.kind == Joining::kFull || (is_left && how_.kind == Joining::kLeft);
  }

  [[nodiscard]] bool only_filters() const {
    return how_.kind == Joining::kSemi || how_.kind == Joining::kAnti;
  }

  // `pair_up(add)` calls `add(indexed row, probing row)` for each row of the result.
  template <class PairUp>
  void write(const Batch& indexed, const Batch& probing, const OperatorPhases::Keep& keep,
             const PairUp& pair_up) const {
    JoinWriter out(all_, how_, indexes_left_ ? indexed : probing, indexes_left_ ? probing : indexed,
                   keep);
    pair_up([&](std::uint32_t indexed_row, std::uint32_t probing_row) {
      indexes_left_ ? out.add(indexed_row, probing_row) : out.add(probing_row, indexed_row);
    });
    out.flush();
  }

  // Returns the key that each row has found.
  // NOLINTNEXTLINE(modernize-use-nodiscard)
  std::vector<std::uint32_t> probe(const KeyIndex& index, const Batch& probing,
                                   const OperatorPhases::Keep& keep) const {
    std::vector<std::uint32_t> found = index.find(probing);
    if (only_filters()) {
      std::vector<RowRef> rows = rows_between(0, found.size());
      std::erase_if(rows, [&](RowRef ref) {
        return (found[ref.row] == KeyIndex::kAbsent) == (how_.kind == Joining::kSemi);
      });
      keep(select_rows(all_.result, {&probing, 1}, rows));
      return found;
    }
    write(index.batch(), probing, keep, [&](const auto& add) {
      for (std::uint32_t row = 0; row < found.size(); ++row) {
        if (found[row] != KeyIndex::kAbsent) {
          for (const RowRef match : index.rows_of(found[row])) add(match.row, row);
        } else if (keeps_unmatched(!indexes_left_)) {
          add(kNoRow, row);
        }
      }
    });
    return found;
  }

  // `hot` are known to have a match, if not here.
  void join_piles(Batch indexed, const SpillableBatches& probing, const KeyIndex& hot,
                  const OperatorPhases::Keep& keep) const {
    const KeyIndex index(std::move(indexed), how_.keying);
    std::vector<bool> is_matched(keeps_unmatched(indexes_left_) ? index.keys() : 0);
    const auto note = [&](const std::vector<std::uint32_t>& found) {
      for (const std::uint32_t key : found) {
        if (key < is_matched.size()) is_matched[key] = true;
      }
    };
    probing.for_each(room_.passing_load(), [&](const Batch& batch, std::uint64_t /*first_row*/) {
      note(probe(index, batch, keep));
    });
    if (is_matched.empty()) return;
    note(index.find(hot.batch()));
    write(index.batch(), concatenate(probing.schema(), {}), keep, [&](const auto& add) {
      for (std::uint32_t key = 0; key < index.keys(); ++key) {
        if (is_matched[key]) continue;
        for (const RowRef lone : index.rows_of(key)) add(lone.row, kNoRow);
      }
    });
  }

  // Every row matches every other. Reading the indexed ones again and again takes no longer than
  // writing the result.
  void join_one_key(const SpillableBatches& indexed, const SpillableBatches& probing,
                    const KeyIndex& hot, const OperatorPhases::Keep& keep) const {
    const std::uint64_t load = room_.passing_load();
    if (only_filters()) {
      return join_piles(indexed.rows_at(std::array<std::uint64_t, 1>{0}), probing, hot, keep);
    }
    if (probing.rows() == 0) {
      return indexed.for_each(load, [&](const Batch& some, std::uint64_t /*first_row*/) {
        join_piles(some, probing, hot, keep);
      });
    }
    probing.for_each(load, [&](const Batch& batch, std::uint64_t /*first_row*/) {
      for (std::uint32_t row = 0; row < batch.rows(); ++row) {
        indexed.for_each(load, [&](const Batch& some, std::uint64_t /*first_row*/) {
          write(some, batch, keep, [&](const auto& add) {
            for (std::uint32_t match = 0; match < some.rows(); ++match) add(match, row);
          });
        });
      }
    });
  }

  const OperatorPhases& all_;
  const Joining& how_;
  bool indexes_left_;
  ExternalPartitioner room_;
};

}  // namespace

std::shared_ptr<MaterializedDataset> join(const OperatorPhases& all, const Joining& how,
                                          plan::Join plan, JoinChoices& choices, StoredPtr left,
                                          StoredPtr right) {
  const std::array rows{left->rows(), right->rows()};
  if (!choices.are_made || choices.rows != rows) {
    choices = {rows, false, plan.indexes_left, plan.is_broadcast, plan.tries_lookup};
  }
  plan.indexes_left = choices.indexes_left;
  const Joiner joiner(all, how, plan.indexes_left);
  StoredPtr& indexed = plan.indexes_left ? left : right;
  StoredPtr& probing = plan.indexes_left ? right : left;
  auto copy = choices.is_broadcast ? std::optional(all.copy_of_all(*indexed)) : std::nullopt;
  auto matches =
      choices.is_lookup ? join_by_lookup(all, how, plan, indexed, probing, copy) : nullptr;
  if (!choices.are_made) choices.is_lookup = matches != nullptr;
  if (!matches && choices.is_lookup && !copy) {
    copy = all.copy_of_all(*indexed);  // a broadcast join gives the order that the lookup gave
  }
  if (!matches) {
    matches = copy ? joiner.by_broadcast(*copy, *probing)
                   : joiner.by_hashing(std::move(indexed), std::move(probing), choices);
  }
  choices.are_made = true;
  return matches;
}

}  // namespace hmr::detail
