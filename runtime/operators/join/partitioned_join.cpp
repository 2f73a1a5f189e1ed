#include "operators/join/partitioned_join.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>
#include <utility>
#include <vector>

#include "base/arithmetic.hpp"
#include "data/key_hash.hpp"
#include "data/scatter.hpp"
#include "net/on_all_ranks.hpp"
#include "operators/join/device_join.hpp"
#include "operators/join/hot_keys.hpp"
#include "shuffle/shuffle_rows.hpp"

namespace hmr::detail {
namespace {

// Shuffles the sides of a join that has hot keys. The probe side must come first.
class SkewedShuffle {
 public:
  SkewedShuffle(const OperatorContext& context, const Keying& keying, const JoinChoices& choices)
      : context_(context), keying_(keying), buckets_(choices.buckets) {
    set_hot_keys(choices.hot_keys);
  }

  [[nodiscard]] const Batch& hot_keys() const { return hot_->batches().front(); }

  // The rows of hot keys first go to one more bucket, which is then sent to all the others.
  [[nodiscard]] std::unique_ptr<Shuffle> build_side(StoredPtr data) const {
    return shuffle(std::move(data), [&](const Batch& batch, std::uint64_t /*first_row*/,
                                        ShuffleWriter& writer) {
      const auto write = [&](std::size_t bucket, const Batch& part) {
        if (bucket != buckets_) return writer.write(bucket, part);
        for (std::size_t each = 0; each < buckets_; ++each) writer.write(each, part);
      };
      scatter(
          {&batch, 1},
          buckets_of(batch, [&](std::size_t /*row*/, std::uint32_t /*key*/) { return buckets_; }),
          buckets_ + 1, {write});
    });
  }

  // The keys may have been chosen by an earlier action, for a file that has changed since. Those
  // that no probe row has are then no longer hot, since their build rows are unmatched.
  [[nodiscard]] std::unique_ptr<Shuffle> probe_side(StoredPtr data) {
    std::vector<int> is_seen(hot_keys().rows());
    auto rows = shuffle(
        std::move(data), [&](const Batch& batch, std::uint64_t first_row, ShuffleWriter& writer) {
          writer.write(batch, buckets_of(batch, [&](std::size_t row, std::uint32_t key) {
                         const std::atomic_ref seen(is_seen[key]);
                         if (seen.load(std::memory_order_relaxed) == 0)
                           seen.store(1, std::memory_order_relaxed);
                         return scrambled(first_row + row) % buckets_;
                       }));
        });
    const auto by_rank = all_gather(context_.engine.channel(), is_seen);
    std::vector<RowRef> keys = rows_between(0, is_seen.size());
    std::erase_if(keys, [&](RowRef key) {
      return std::ranges::none_of(by_rank, [&](const auto& seen) { return seen[key.row] != 0; });
    });
    set_hot_keys(select_rows(hot_keys(), keys));
    return rows;
  }

 private:
  void set_hot_keys(const Batch& keys) {
    on_all_ranks(context_.engine.channel(),
                 [&] { hot_ = std::make_unique<JoinIndex>(keys, keying_); });
  }

  [[nodiscard]] std::unique_ptr<Shuffle> shuffle(StoredPtr data, const RouteRows& route) const {
    return shuffle_rows(context_, std::move(data),
                        hash_bucket_owners(buckets_, context_.engine.size()), route);
  }

  template <class BucketOfHotRow>
  [[nodiscard]] std::vector<std::uint32_t> buckets_of(const Batch& batch,
                                                      const BucketOfHotRow& if_hot) const {
    std::vector<std::uint32_t> buckets = buckets_by_key(batch, keying_, buckets_);
    const std::vector<std::uint32_t> matches = hot_->first_matches(batch);
    for (std::size_t row = 0; row < matches.size(); ++row) {
      if (matches[row] != JoinIndex::kNoMatch) buckets[row] = if_hot(row, matches[row]);
    }
    return buckets;
  }

  const OperatorContext& context_;
  const Keying& keying_;
  std::size_t buckets_;
  std::unique_ptr<JoinIndex> hot_;
};

// Joins the rows of one bucket, or of a part of one.
struct BucketJoin {
  const HashJoin& join;
  const Batch& hot_keys;
  std::uint64_t chunk_bytes;  // of what is read at a time from a side that is not indexed
  const EmitBatch& emit;

  void in_memory(const Batch& build, const SpillableBatches& probe) const {
    const JoinIndex index(build, join.keying());
    std::vector<std::uint8_t> marks(join.marks_matches() ? build.rows() : 0);
    probe.for_each(chunk_bytes, [&](const Batch& batch, std::uint64_t /*first_row*/) {
      join.probe(index, batch, marks, emit);
    });
    if (marks.empty()) return;
    // Rows with a hot key match in some bucket, so an outer join must not emit them as unmatched.
    const std::vector<std::uint32_t> hot_matches = index.first_matches(hot_keys);
    for (std::uint32_t key = 0; key < hot_matches.size(); ++key) {
      mark_matches(index, hot_matches[key], hot_keys, key, marks);
    }
    join.emit_by_marks(index, marks, {0, marks.size()}, probe.schema(), emit);
  }

  // For one key whose build rows do not fit in memory. Every row matches every other, so reading
  // the build rows again for each probe row takes no longer than writing the result.
  void with_one_key(const SpillableBatches& build, const SpillableBatches& probe) const {
    if (join.is_filter()) return in_memory(build.rows_at(std::array<std::uint64_t, 1>{0}), probe);
    if (probe.rows() == 0) {
      return build.for_each(chunk_bytes, [&](const Batch& chunk, std::uint64_t /*first_row*/) {
        in_memory(chunk, probe);
      });
    }
    probe.for_each(chunk_bytes, [&](const Batch& batch, std::uint64_t /*first_row*/) {
      for (std::uint32_t row = 0; row < batch.rows(); ++row) {
        build.for_each(chunk_bytes, [&](const Batch& chunk, std::uint64_t /*first_row*/) {
          join.emit_product(chunk, batch, row, emit);
        });
      }
    });
  }
};

// Joins a run of buckets on a GPU.
struct BucketJoinOnGpu {
  const HashJoin& join;
  const Batch& hot_keys;
  const Shuffle& build_rows;
  const Shuffle& probe_rows;
  // Each bucket has its own copy of the hot keys' build rows, and ends with its unmatched rows. If
  // neither matters, one index serves for all the buckets of the run.
  bool joins_each_bucket;

  Async<DeviceBatch> run(Partition buckets, StreamSlot& stream_slot) const {
    std::vector<BatchPart> parts;
    const std::uint64_t step = joins_each_bucket ? 1 : buckets.size();
    for (std::uint64_t first = buckets.begin; first < buckets.end; first += step) {
      const Partition some{first, first + step};
      co_await add_result(stream_slot, some, parts);
    }
    co_return co_await assemble(stream_slot, join.result(), std::move(parts));
  }

  Async<> add_result(StreamSlot& stream_slot, Partition buckets,
                     std::vector<BatchPart>& parts) const {
    const DeviceBatch build = co_await build_rows.load(stream_slot, buckets, Shuffle::kByBucket);
    const DeviceJoin index = co_await DeviceJoin::build(stream_slot, join, build);
    const DeviceBatch probe = co_await probe_rows.load(stream_slot, buckets, Shuffle::kByBucket);
    const DeviceBatch matched = co_await index.probe(stream_slot, probe);
    parts.emplace_back(DeviceSlice::all_of(matched));
    if (!join.marks_matches()) co_return;
    std::vector<BatchPart> hot(1, hot_keys);
    const DeviceBatch matched_elsewhere =
        co_await assemble(stream_slot, probe.schema(), std::move(hot));
    index.mark_keys(stream_slot, matched_elsewhere);
    const Partition all{0, build.rows()};
    const DeviceBatch rest =
        co_await index.rows_by_marks(stream_slot, index.marks(), all, probe.schema());
    parts.emplace_back(DeviceSlice::all_of(rest));
  }
};

void choose_buckets(const OperatorContext& context, const Keying& keying,
                    const OperatorInput& build, const OperatorInput& probe, JoinChoices& choices) {
  choices.buckets = choose_bucket_count(context, build, probe);
  // Spreading makes the order of a key's matches depend on the number of buckets.
  const bool may_spread =
      !probe.partitioning.is_by_key() && !context.join.has_canonical_order && choices.buckets > 1;
  choices.hot_keys = may_spread
                         ? find_hot_keys(context, keying, *build.data, *probe.data, choices.buckets)
                         : concatenate(probe.data->schema(), {});
}

}  // namespace

DatasetPtr partitioned_join(const OperatorContext& context, const HashJoin& join,
                            OperatorInput build, OperatorInput probe, JoinChoices& choices) {
  Engine& engine = context.engine;
  const Keying& keying = join.keying();
  const bool repeats = choices.buckets != 0;
  if (!repeats) choose_buckets(context, keying, build, probe, choices);

  std::unique_ptr<Shuffle> build_rows;
  std::unique_ptr<Shuffle> probe_rows;
  Batch hot_keys = choices.hot_keys;
  const bool is_skewed = hot_keys.rows() != 0;
  if (is_skewed) {
    SkewedShuffle skewed(context, keying, choices);
    probe_rows = skewed.probe_side(std::move(probe.data));
    build_rows = skewed.build_side(std::move(build.data));
    hot_keys = skewed.hot_keys();
  } else {
    build_rows = shuffle_by_key(context, std::move(build), keying, choices.buckets);
    probe_rows = shuffle_by_key(context, std::move(probe), keying, choices.buckets);
  }

  // A bucket that fitted in an earlier action has the same rows now, with room for the columns that
  // were left out then. Dividing it would change the order of the result.
  const std::uint64_t per_worker = engine.budget().per_worker;
  const bool have_fitted = repeats && !choices.divides_buckets;
  const ExternalPartitioner partitioner(engine.buffer_manager(),
                                        have_fitted ? UINT64_MAX : per_worker);
  const std::uint64_t pruned_row_bytes =
      context.join.pruned_row_bytes.at(choices.builds_left ? 0 : 1);
  bool has_divided = false;
  const Partition owned = build_rows->tasks()[engine.rank()].splits;
  for (std::uint64_t bucket = owned.begin; bucket < owned.end; ++bucket) {
    const auto [rows, bytes] = build_rows->size_of({bucket, bucket + 1});
    has_divided |=
        SpillableBatches::working_set_of(rows, bytes + rows * pruned_row_bytes) > per_worker;
  }

  const auto on_cpu = [&](std::uint64_t bucket, const EmitBatch& emit) {
    const BucketJoin rows{join, hot_keys, engine.partitioner().streaming_bytes(), emit};
    std::vector<SpillableBatches> sides;
    sides.push_back(build_rows->take(bucket));
    sides.push_back(probe_rows->take(bucket));
    partitioner.partition_by_key(std::move(sides), 1, keying,
                                 [&](std::vector<SpillableBatches>& part, bool is_one_key) {
                                   is_one_key ? rows.with_one_key(part[0], part[1])
                                              : rows.in_memory(part[0].take_all(), part[1]);
                                 });
  };
  const BucketJoinOnGpu on_gpu{join, hot_keys, *build_rows, *probe_rows,
                               is_skewed || (join.marks_matches() && context.order_is_observed)};
  const GpuProducer on_gpus{{build_rows->expected_bytes() + probe_rows->expected_bytes()},
                            std::bind_front(&BucketJoinOnGpu::run, &on_gpu),
                            [&](Partition buckets) {
                              build_rows->drop(buckets);
                              probe_rows->drop(buckets);
                            }};
  DatasetPtr result = context.produce(build_rows->tasks(), on_cpu, on_gpus);

  if (!repeats && context.order_is_observed) {
    choices.divides_buckets = holds_on_any_rank(engine.channel(), has_divided);
  }
  if (!is_skewed) result->partitioning = {choices.buckets};
  return result;
}

}  // namespace hmr::detail
