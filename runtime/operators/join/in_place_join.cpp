#include "operators/join/in_place_join.hpp"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "base/arithmetic.hpp"
#include "gpu/load.hpp"
#include "net/on_all_ranks.hpp"
#include "operators/join/build_side.hpp"
#include "shuffle/broadcast_rows.hpp"
#include "source/derived_source.hpp"

namespace hmr::detail {
namespace {

// The result of a join as a source, which probes each chunk of the other side as it is read. If the
// join marks its matches, a barrier follows, and then some splits that emit the indexed rows.
class StreamedJoin final : public DerivedSource, public DeviceSource {
 public:
  // With `is_copied`, every rank has all the build rows, and not only its own.
  StreamedJoin(const OperatorContext& context, std::unique_ptr<BuildSide> build, bool is_copied,
               const StreamedRecords& probe)
      : DerivedSource(probe.source, build->join().result()),
        build_(std::move(build)),
        join_(build_->join()),
        is_copied_(is_copied),
        has_kernels_(context.devices.has_kernels && context.engine.gpus_in_job() != 0),
        probe_schema_(probe.schema),
        probe_splits_(input().splits()),
        ranks_(context.engine.size()),
        marks_(build_->marks()) {}

  [[nodiscard]] std::vector<SplitRun> runs() const override {
    std::vector<SplitRun> runs = input().runs();
    for (int rank = 0; join_.marks_matches() && rank < ranks_; ++rank) {
      const std::uint64_t first = probe_splits_ + rank * kLastSplits;
      runs.push_back({{first, first + kLastSplits}, rank});
    }
    return runs;
  }

  void stream(std::uint64_t split, Buffer& scratch, const ChunkVisitor& visit) const override {
    const EmitBatch emit = [&](const Batch& batch) { visit({.batch = batch}, {}); };
    if (split >= probe_splits_) {
      return join_.emit_by_marks(build_->on_host(), marks_, rows_of(split), probe_schema_, emit);
    }
    input().stream(split, scratch, [&](const SplitData& chunk, const Locate& /*locate*/) {
      if (chunk.batch) join_.probe(build_->on_host(), *chunk.batch, marks_, emit);
    });
  }

  void prepare_for_cpus(const ParallelFor& in_parallel) const override {
    input().prepare_for_cpus(in_parallel);
    build_->on_host(in_parallel);
  }

  [[nodiscard]] bool has_kernels() const override { return has_kernels_; }

  Async<DeviceInput> load_on_gpu(StreamSlot& stream_slot, Partition splits) const override {
    const DeviceJoin* const index = co_await build_->on_gpu(stream_slot);
    if (splits.begin < probe_splits_) {
      const std::size_t held = stream_slot.held();
      const DeviceInput probe = co_await load(stream_slot, input(), splits);
      const DeviceBatch made = co_await index->probe(stream_slot, probe.rows());
      // A chain of joins needs only the output of the last.
      co_await stream_slot.drained();
      stream_slot.release_since(held, made.memory.get());
      co_return DeviceInput::of(made);
    }
    const Partition rows{rows_of(splits.begin).begin, rows_of(splits.end - 1).end};
    const std::span<const std::uint8_t> own = marks_.subspan(rows.begin, rows.size());
    const std::uint8_t* const marks = co_await stream_slot.upload_array(own);
    const DeviceBatch made = co_await index->rows_by_marks(stream_slot, marks, rows, probe_schema_);
    co_return DeviceInput::of(made);
  }

  [[nodiscard]] std::vector<std::uint64_t> barriers() const override {
    std::vector<std::uint64_t> barriers = input().barriers();
    if (join_.marks_matches()) barriers.push_back(probe_splits_);
    return barriers;
  }

  // A copied row has a match if it has one on any rank.
  void pass_barrier(Channel& channel, std::uint64_t split) const override {
    if (split < probe_splits_) return input().pass_barrier(channel, split);
    if (has_kernels_) on_all_ranks(channel, [&] { build_->gather_marks(); });
    if (is_copied_) all_reduce_each(channel, marks_, std::bit_or());
  }

 private:
  static constexpr std::uint64_t kLastSplits = 16;  // on each rank

  // The indexed rows that a split after the barrier is for.
  [[nodiscard]] Partition rows_of(std::uint64_t split) const {
    const std::uint64_t shares = is_copied_ ? kLastSplits * ranks_ : kLastSplits;
    const std::uint64_t share = (split - probe_splits_) % shares;
    return {share_start(marks_.size(), shares, share),
            share_start(marks_.size(), shares, share + 1)};
  }

  std::unique_ptr<BuildSide> build_;
  const HashJoin& join_;
  bool is_copied_;
  bool has_kernels_;
  Schema probe_schema_;
  std::uint64_t probe_splits_;
  int ranks_;
  HashJoin::Marks marks_;
};

}  // namespace

DatasetPtr in_place_join(const OperatorContext& context, const HashJoin& join,
                         const OperatorInput& build, const OperatorInput& probe, bool is_copied) {
  Engine& engine = context.engine;
  std::optional<std::vector<Batch>> copies;
  if (is_copied && engine.size() > 1) copies = broadcast_pieces(engine, *build.data);
  auto side = std::make_unique<BuildSide>(engine, join, build.data, std::move(copies));
  // Reading a key may run a user's serializer, which may throw.
  const auto bytes_by_rank = gather_from_all_ranks(engine.channel(), [&] {
    if (!context.join.fits_gpus) {
      side->on_host(std::bind_front(&Funnel::in_parallel, &engine.funnel()));
    }
    return side->bytes();
  });

  StreamedRecords records = probe.streamed ? *probe.streamed
                                           : StreamedRecords{.source = probe.data,
                                                             .schema = probe.data->schema(),
                                                             .origin = probe.dataset.lock()};
  records.source = std::make_shared<StreamedJoin>(context, std::move(side), is_copied, records);
  records.has_kernels &= context.join.fits_gpus;
  records.use = context.devices.use;
  records.schema = join.result();
  ++records.probes;
  records.index_bytes += std::ranges::max(bytes_by_rank);
  const bool has_any_keys = is_copied && join.marks_matches();
  const std::uint64_t splits = records.source->splits();
  return std::make_shared<MaterializedDataset>(
      MaterializedDataset{.splits = splits,
                          .partitioning = {has_any_keys ? 0 : probe.partitioning.buckets},
                          .streamed = std::move(records)});
}

}  // namespace hmr::detail
