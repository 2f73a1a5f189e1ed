#include "operators/join/in_place_join.hpp"

#include <algorithm>
#include <utility>

#include "base/arithmetic.hpp"
#include "net/on_all_ranks.hpp"
#include "shuffle/broadcast_rows.hpp"
#include "source/derived_source.hpp"

namespace hmr::detail {
namespace {

struct BuildSide {
  std::unique_ptr<const JoinIndex> index;
  StoredPtr rows;  // keeps them charged to the memory budget
  bool is_copied;  // every rank has all the rows, and not only its own
};

// The result of a join as a source, which probes each chunk of the other side as it is read. If the
// join marks its matches, a barrier follows, and then some splits that emit the indexed rows.
class StreamedJoin final : public DerivedSource {
 public:
  StreamedJoin(const Engine& engine, HashJoin join, BuildSide build, const StreamedRecords& probe)
      : DerivedSource(probe.source, join.result()),
        join_(std::move(join)),
        build_(std::move(build)),
        probe_schema_(probe.schema),
        probe_splits_(input().splits()),
        ranks_(engine.size()),
        marks_(join_.marks_matches() ? build_.index->rows() : 0) {}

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
      return join_.emit_by_marks(*build_.index, marks_, rows_of(split), probe_schema_, emit);
    }
    input().stream(split, scratch, [&](const SplitData& chunk, const Locate& /*locate*/) {
      if (chunk.batch) join_.probe(*build_.index, *chunk.batch, marks_, emit);
    });
  }

  [[nodiscard]] std::vector<std::uint64_t> barriers() const override {
    std::vector<std::uint64_t> barriers = input().barriers();
    if (join_.marks_matches()) barriers.push_back(probe_splits_);
    return barriers;
  }

  // A copied row has a match if it has one on any rank.
  void pass_barrier(Channel& channel, std::uint64_t split) const override {
    if (split < probe_splits_) return input().pass_barrier(channel, split);
    if (!build_.is_copied || ranks_ == 1) return;
    const auto unite = [&](const Buffers& other) {
      const auto* const more = reinterpret_cast<const std::uint8_t*>(other.front().data());
      std::ranges::transform(marks_, std::span(more, marks_.size()), marks_.begin(), std::bit_or());
    };
    unite(all_reduce(channel, [&](const std::vector<Buffers>& children) {
      std::ranges::for_each(children, unite);
      return Buffers{
          Buffer::copy_of({reinterpret_cast<const char*>(marks_.data()), marks_.size()})};
    }));
  }

 private:
  static constexpr std::uint64_t kLastSplits = 16;  // on each rank

  // The indexed rows that a split after the barrier is for.
  [[nodiscard]] Partition rows_of(std::uint64_t split) const {
    const std::uint64_t shares = build_.is_copied ? kLastSplits * ranks_ : kLastSplits;
    const std::uint64_t share = (split - probe_splits_) % shares;
    return {share_start(marks_.size(), shares, share),
            share_start(marks_.size(), shares, share + 1)};
  }

  HashJoin join_;
  BuildSide build_;
  Schema probe_schema_;
  std::uint64_t probe_splits_;
  int ranks_;
  mutable std::vector<std::uint8_t> marks_;
};

std::vector<Batch> own_batches(const StoredBatches& data) {
  std::vector<Batch> batches;
  for (const StoredBatches::Entry& entry : data.entries().held())
    batches.push_back(entry.piece.batch());
  return batches;
}

// `load` returns the rows to index.
template <class Load>
DatasetPtr probe_in_place(Engine& engine, const HashJoin& join, const OperatorInput& build,
                          const OperatorInput& probe, bool is_copied, const Load& load) {
  constexpr std::uint64_t kFewBytes = std::uint64_t{1}
                                      << 20;  // rows are gathered faster from one batch
  const Schema schema = build.data->schema();
  BuildSide side{nullptr, build.data, is_copied};
  // Reading a key may run a user's serializer, which may throw.
  const auto bytes_by_rank = gather_from_all_ranks(engine.channel(), [&] {
    std::vector<Batch> batches = load();
    if (build.data->bytes() <= kFewBytes) batches = {concatenate(schema, batches)};
    side.index =
        std::make_unique<JoinIndex>(schema, std::move(batches), join.keying(),
                                    std::bind_front(&Funnel::in_parallel, &engine.funnel()));
    return side.index->bytes();
  });

  StreamedRecords records =
      probe.streamed ? *probe.streamed : StreamedRecords{probe.data, probe.data->schema()};
  records.source = std::make_shared<StreamedJoin>(engine, join, std::move(side), records);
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

}  // namespace

DatasetPtr broadcast_join(const OperatorContext& context, const HashJoin& join,
                          const OperatorInput& build, const OperatorInput& probe) {
  Engine& engine = context.engine;
  if (engine.size() == 1) {
    return probe_in_place(engine, join, build, probe, true,
                          [&] { return own_batches(*build.data); });
  }
  std::vector<Batch> copies = broadcast_pieces(engine, *build.data);
  return probe_in_place(engine, join, build, probe, true, [&] { return std::move(copies); });
}

DatasetPtr local_join(const OperatorContext& context, const HashJoin& join,
                      const OperatorInput& build, const OperatorInput& probe, bool checks_memory) {
  Engine& engine = context.engine;
  if (checks_memory) {
    std::uint64_t rows = 0;
    std::uint64_t bytes = 0;
    for (const StoredBatches::Entry& entry : build.data->entries().held()) {
      rows += entry.piece.rows;
      bytes += entry.piece.bytes;
    }
    const bool fits =
        SpillableBatches::working_set_of(rows, bytes) <= engine.budget().for_records / 2;
    if (!holds_on_all_ranks(engine.channel(), fits)) return nullptr;
  }
  return probe_in_place(engine, join, build, probe, false,
                        [&] { return own_batches(*build.data); });
}

}  // namespace hmr::detail
