// Chooses the arrangement, and has those that go by the rows' positions.
#include "operators/arrange.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/arithmetic.hpp"
#include "data/select_rows.hpp"
#include "exec/maps.hpp"
#include "exec/phase_runner.hpp"
#include "net/collectives.hpp"

namespace hmr::detail {
namespace {

using Keep = OperatorPhases::Keep;

// Runs of rows, which ascend and may overlap, each to be brought together on one rank.
class Targets {
 public:
  explicit Targets(const OperatorPhases& all) : all_(all) {}

  // Each is `length` rows from a multiple of `stride`, and is brought to where it starts.
  Targets(const OperatorPhases& all, const StoredBatches& data, std::uint64_t stride,
          std::uint64_t length)
      : all_(all) {
    for (std::uint64_t begin = 0; begin < data.rows(); begin += std::min(stride, data.rows())) {
      add({begin, begin + std::min(length, data.rows() - begin)}, data.holder_of_row(begin));
    }
  }

  void add(Partition rows, int rank) {
    tasks_.push_back({{rows_.size(), rows_.size() + 1}, rank});
    rows_.push_back(rows);
  }

  [[nodiscard]] const std::vector<SplitRun>& tasks() const { return tasks_; }
  [[nodiscard]] std::uint64_t bucket_of(std::uint64_t target) const {
    return target * all_.engine.size() + tasks_[target].holder;
  }

  [[nodiscard]] Dealt deliver(StoredPtr data) const {
    return all_.deal(
        std::move(data), tasks_.size() * all_.engine.size(),
        [&](const Batch& batch, std::uint64_t first, const OperatorPhases::Send& send) {
          const std::uint64_t last = first + batch.rows();
          for (auto target = std::ranges::upper_bound(rows_, first, {}, &Partition::end);
               target != rows_.end() && target->begin < last; ++target) {
            send.take(bucket_of(target - rows_.begin()),
                      slice_rows(batch, std::max(target->begin, first) - first,
                                 std::min(target->end, last) - first));
          }
        });
  }

  // A piece for each target.
  [[nodiscard]] std::shared_ptr<MaterializedDataset> join_each(StoredPtr data) const {
    const Dealt dealt = deliver(std::move(data));
    auto joined = all_.make(tasks_, [&](std::uint64_t target, const Keep& keep) {
      keep(dealt.take(bucket_of(target)).take_all());
    });
    joined->has_fixed_cuts = true;
    return joined;
  }

 private:
  const OperatorPhases& all_;
  std::vector<Partition> rows_;
  std::vector<SplitRun> tasks_;
};

std::uint64_t rows_per_piece(const StoredBatches& data) {
  return std::max<std::uint64_t>(1, data.rows() / std::max<std::uint64_t>(1, data.splits()));
}

Batch both_of(Schema schema, const Batch& left, const Batch& right) {
  const std::vector<RowRef> rows = rows_between(0, left.rows());
  return side_by_side(schema, std::array{Selection{{&left, 1}, rows, 0, left.schema().size},
                                         Selection{{&right, 1}, rows, 0, right.schema().size}});
}

// The pieces are shared with the inputs.
std::shared_ptr<MaterializedDataset> unite(const OperatorPhases& all, const StoredBatches& first,
                                           const StoredBatches& second) {
  std::vector<Piece> pieces;
  for (const auto& [data, before] :
       {std::pair(&first, std::uint64_t{0}), {&second, first.splits()}}) {
    for (const StoredBatches::Entry& entry : data->entries().held()) {
      const Piece& piece = entry.piece;
      pieces.push_back(
          piece.is_on_device()
              ? Piece({}, all.result, all.engine.buffer_manager().hold(piece.batch().bytes()))
              : piece);
      pieces.back().order = {before + entry.split, 0};
    }
  }
  return MaterializedDataset::of(std::make_shared<StoredBatches>(
      all.engine.channel(), all.result, std::move(pieces), std::make_shared<Residency>()));
}

std::shared_ptr<MaterializedDataset> zip(const OperatorPhases& all, StoredPtr left,
                                         StoredPtr right) {
  if (left->rows() != right->rows()) {
    throw Error(fmt::format("{}: one dataset has {} records, and the other {}", all.name,
                            left->rows(), right->rows()));
  }
  const std::uint64_t stride = std::min(rows_per_piece(*left), rows_per_piece(*right));
  const Targets targets(all, *left, stride, stride);
  const Dealt lefts = targets.deliver(std::move(left));
  const Dealt rights = targets.deliver(std::move(right));
  return all.make(targets.tasks(), [&](std::uint64_t target, const Keep& keep) {
    const std::uint64_t bucket = targets.bucket_of(target);
    keep(both_of(all.result, lefts.take(bucket).take_all(), rights.take(bucket).take_all()));
  });
}

std::shared_ptr<MaterializedDataset> number(const OperatorPhases& all, const StoredPtr& data) {
  static constexpr ColumnType kIndex{ElementKind::kSigned, kWord, 1};
  const auto add_indices = [&](const Batch& batch, std::uint64_t first_row, const Keep& keep) {
    const Batch indices({&kIndex, 1}, batch.rows(), std::array<std::uint64_t, 1>{}, false);
    auto* const first = reinterpret_cast<std::uint64_t*>(indices.values(0));
    std::iota(first, first + batch.rows(), first_row);
    keep(both_of(all.result, batch, indices));
  };
  return all.make_from(*data, add_indices, data.use_count() == 1);
}

// A row's lot follows from the seed and its position alone.
std::shared_ptr<MaterializedDataset> take_sample(const OperatorPhases& all, const Sampling& how,
                                                 const StoredBatches& data) {
  constexpr int kLotBits = 53;  // as many as a double has
  const auto limit = static_cast<std::uint64_t>(std::ldexp(how.fraction, kLotBits));
  const std::uint64_t salt = scrambled(~how.seed);
  return all.make_from(data, [&](const Batch& batch, std::uint64_t first_row, const Keep& keep) {
    std::vector<RowRef> rows = rows_between(0, batch.rows());
    std::erase_if(rows, [&](RowRef ref) {
      return scrambled(scrambled(first_row + ref.row) + salt) >> (64 - kLotBits) >= limit;
    });
    keep(select_rows(all.result, {&batch, 1}, rows));
  });
}

std::shared_ptr<MaterializedDataset> repartition(const OperatorPhases& all,
                                                 const Repartitioning& how, StoredPtr data) {
  const std::uint64_t parts = std::min(how.parts, data->rows());
  Targets targets(all);
  for (std::uint64_t part = 0; part < parts; ++part) {
    targets.add(
        {share_start(data->rows(), parts, part), share_start(data->rows(), parts, part + 1)},
        static_cast<int>(part * all.engine.size() / parts));
  }
  if (parts != 0 && data->bytes() / parts > all.engine.budget().for_one_result()) {
    throw Error(
        fmt::format("{}: a part would take {} MiB, and must fit in memory: ask for more parts, or "
                    "raise HMR_MEMORY",
                    all.name, data->bytes() / parts >> 20));
  }
  return targets.join_each(std::move(data));
}

std::shared_ptr<MaterializedDataset> chunk(const OperatorPhases& all, const Chunking& how,
                                           StoredPtr data) {
  const std::uint64_t chunks = divide_up(rows_per_piece(*data), how.stride);  // in each target
  const Targets targets(all, *data, chunks * how.stride, (chunks - 1) * how.stride + how.length);
  const Dealt dealt = targets.deliver(std::move(data));
  return all.make(targets.tasks(), [&](std::uint64_t target, const Keep& keep) {
    const Batch batch = dealt.take(targets.bucket_of(target)).take_all();
    const std::vector<RowRef> rows = rows_between(0, batch.rows());
    std::vector<std::span<const RowRef>> lists;
    for (std::uint64_t begin = 0; lists.size() < chunks && begin < rows.size();
         begin += how.stride) {
      lists.emplace_back(&rows[begin], std::min(how.length, rows.size() - begin));
    }
    keep(pack_rows(batch, 0, lists));
  });
}

}  // namespace

void fix_cuts(Engine& engine, const std::string& action, MaterializedDataset& records) {
  constexpr std::uint64_t kLeastPieces = 256;  // as many workers can share it
  if (records.has_fixed_cuts) return;
  if (records.is_anchored) {
    throw Error(
        action +
        ": in reproducible mode, a group that is too large for memory cannot feed a reduction "
        "directly: put cache() after the operator that reads the groups");
  }
  const StoredBatches& data = *records.data;
  const OperatorPhases all{engine, "fix the cuts for " + action,
                           engine.exchange_options(ChannelKind::kNetwork), data.schema()};
  std::atomic<std::uint64_t> own_bytes = 0;
  PhaseRunner(engine).run("measure for " + action, data.runs(), [&](std::uint64_t split) {
    const Batch batch = data.entries()[split].piece.batch();
    for (std::size_t i = 0; i < data.schema().size; ++i) own_bytes += value_bytes_of(batch, i);
  });
  const std::vector<std::uint64_t> bytes = all_gather(engine.channel(), own_bytes.load());
  const std::uint64_t row_bytes = std::reduce(bytes.begin(), bytes.end()) / (data.rows() + 1);
  const auto stride = std::clamp<std::uint64_t>(data.rows() / kLeastPieces, 1,
                                                OperatorPhases::rows_per_piece(row_bytes));
  records = *Targets(all, data, stride, stride).join_each(records.data);
}

std::shared_ptr<MaterializedDataset> arrange(Engine& engine, plan::Stage stage) {
  const ChannelKind channel = stage.shuffle ? stage.shuffle->channel : ChannelKind::kNetwork;
  const bool is_reproducible = engine.context().settings.is_reproducible;
  const OperatorPhases all{engine, stage.output, engine.exchange_options(channel), stage.arranged,
                           stage.order_is_observed || is_reproducible};
  const auto choices = stage.join_choices ? stage.join_choices : std::make_shared<JoinChoices>();
  const Arrangement arrangement = stage.arrangement.value_or(Arrangement());
  const plan::Join sides = stage.join.value_or(plan::Join());
  StoredPtr other = stage.other ? stage.other->held->data : nullptr;
  StoredPtr input = store_maps(engine, stage)->data;
  stage = {};  // so that these two may be the inputs' last owners

  const Overloaded run{
      [&](const Sorting& how) { return sample_sort(all, how, std::move(input)); },
      [&](const Grouping& how) { return group(all, how, std::move(input), std::move(other)); },
      [&](const Joining& how) {
        auto matches = join(all, how, sides, *choices, std::move(input), std::move(other));
        if (is_reproducible) return order_by_key_words(all, how.keying, std::move(matches));
        // Where a bucket is divided depends on the sizes of its parcels, and so on timing.
        return all.order_is_observed && choices->divides_buckets
                   ? order_by_key_hash(all, how.keying, std::move(matches))
                   : matches;
      },
      [&](const Uniting& /*how*/) { return unite(all, *input, *other); },
      [&](const Zipping& /*how*/) { return zip(all, std::move(input), std::move(other)); },
      [&](const Indexing& /*how*/) { return number(all, input); },
      [&](const Sampling& how) { return take_sample(all, how, *input); },
      [&](const Repartitioning& how) { return repartition(all, how, std::move(input)); },
      [&](const Chunking& how) { return chunk(all, how, std::move(input)); },
  };
  return std::visit(run, arrangement);
}

}  // namespace hmr::detail
