#include "operators/aggregate/fold.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>
#include <utility>

#include "base/check.hpp"
#include "data/select_rows.hpp"
#include "exec/cpu/step_runner.hpp"
#include "exec/gather_sink.hpp"

namespace hmr::detail {
namespace {

// The partial results of a run of splits, in order. If order does not matter, the run is empty,
// which makes any two of them neighbours.
struct PartialRun {
  Partition splits;
  std::vector<Batch> partials{};
};

void append(PartialRun& to, const PartialRun& next) {
  to.splits.end = next.splits.end;
  to.partials.insert(to.partials.end(), next.partials.begin(), next.partials.end());
}

std::vector<PartialRun> join_neighbours(std::vector<PartialRun> partial_runs) {
  std::ranges::stable_sort(partial_runs, {},
                           [](const PartialRun& each) { return each.splits.begin; });
  std::vector<PartialRun> joined;
  for (PartialRun& each : partial_runs) {
    if (!joined.empty() && joined.back().splits.end == each.splits.begin) {
      append(joined.back(), each);
    } else {
      joined.push_back(std::move(each));
    }
  }
  return joined;
}

// Keeps the partial results of this rank's tasks, and notes which splits each task has covered.
class LocalPartials final : public Sink {
 public:
  LocalPartials() : Sink("gather") {}

  void add(Exchange& /*exchange*/, Order order, const Batch& batch) override {
    const std::scoped_lock lock(mutex_);
    partials_.emplace(order, batch);
  }

  void note_done(Partition splits) override {
    const std::scoped_lock lock(mutex_);
    done_.push_back({splits});
  }

  std::vector<PartialRun> take(bool needs_order) {
    std::vector<PartialRun> runs =
        needs_order ? join_neighbours(std::move(done_)) : std::vector<PartialRun>(1);
    auto run = runs.begin();
    for (const auto& [order, batch] : partials_) {
      while (needs_order && order.split >= run->splits.end) ++run;
      run->partials.push_back(batch);
    }
    return runs;
  }

 private:
  std::mutex mutex_;
  std::multimap<Order, Batch> partials_;
  std::vector<PartialRun> done_;
};

// Whether two batches of one row hold different values, and not just two forms of one. A lone
// floating-point number may have been rounded. One among other fields is not compared, since a
// compensated sum has many forms, and neither is any container but text.
bool surely_differ(const Batch& a, const Batch& b) {
  const auto are_apart = [&]<class T>(T tolerance) {
    const T x = *reinterpret_cast<const T*>(a.values(0));
    const T y = *reinterpret_cast<const T*>(b.values(0));
    return std::abs(x - y) > tolerance * std::abs(x);
  };
  const Schema schema = a.schema();
  for (std::size_t column = 0; column < schema.size; ++column) {
    const ColumnType type = schema.columns[column];
    if (type.kind == ElementKind::kOpaque ||
        (type.elements != 1 && type.kind != ElementKind::kChar))
      continue;
    if (type.kind != ElementKind::kFloat) {
      if (!std::ranges::equal(std::span(a.values(column), value_bytes_of(a, column)),
                              std::span(b.values(column), value_bytes_of(b, column))))
        return true;
    } else if (schema.size == 1 && type.element_bytes <= sizeof(double)) {
      return type.element_bytes == sizeof(float) ? are_apart(1e-4F) : are_apart(1e-12);
    }
  }
  return false;
}

class Fold {
 public:
  Fold(Engine& engine, const plan::Stage& stage, const Step& merge)
      : engine_(engine),
        stage_(stage),
        needs_order_(merge.kernel->needs_order),
        merge_(engine, merge, SIZE_MAX) {}

  Buffers at_root() {
    // This size is fixed, since floating-point rounding depends on it.
    constexpr std::uint64_t kLoadAtATime = std::uint64_t{4} << 20;
    // In reproducible mode each split has a partial result, so they may have to spill.
    GatherSink sink(engine_, "gather",
                    stage_.is_reproducible ? GatherSink::kRoot : GatherSink::kRootInMemory,
                    &Batch::bytes);
    run_maps(engine_, stage_, sink);
    return on_root(engine_.channel(), [&] {
      std::vector<Batch> partials;
      const auto add = [&](const Batch& more, std::uint64_t /*first_row*/) {
        partials.push_back(more);
        if (stage_.is_reproducible) partials = {merged(partials)};
      };
      sink.take_batches(stage_.schema).for_each(kLoadAtATime, add);
      return Buffers{result_of(partials).bytes()};
    });
  }

  Buffers by_tree() {
    std::vector<PartialRun> partial_runs = run_own_tasks();
    return all_reduce(engine_.channel(), [&](const std::vector<Buffers>& children) {
      for (const Buffers& child : children) decode(child, partial_runs);
      partial_runs = join_neighbours(std::move(partial_runs));
      if (engine_.rank() != 0) return encode(partial_runs);
      check(partial_runs.size() <= 1, "the tasks of a phase cover its splits");
      return Buffers{
          result_of(partial_runs.empty() ? std::vector<Batch>() : partial_runs[0].partials)
              .bytes()};
    });
  }

 private:
  // Every task starts from the identity. A value that is no identity, such as the 100 of
  // `reduce(100, plus)`, has thus been added once for each task. To detect that, it is merged in
  // once more.
  Batch result_of(const std::vector<Batch>& partials) {
    Batch result = merged(partials);
    if (!needs_order_ || partials.empty() || !surely_differ(result, merged({result})))
      return result;
    throw Error(stage_.output +
                ": the first argument is used any number of times, so it must leave a value as it "
                "is, as 0 does in a sum: combine a starting value with the result instead");
  }

  std::vector<PartialRun> run_own_tasks() {
    LocalPartials sink;
    run_maps(engine_, stage_, sink);
    return sink.take(needs_order_);
  }

  // Merges partial results into one row. No task is running, so a slot is free.
  Batch merged(const std::vector<Batch>& partials) {
    Slot& slot = engine_.funnel().slots().front();
    const Batch all = concatenate(stage_.schema, partials);
    const Batch row = without_counting([&] { return merge_.reduce(slot, {&all, 1}).front(); });
    merge_.release(slot);
    return row;
  }

  // The message has one row for each run, and then the splits that the runs cover.
  Buffers encode(const std::vector<PartialRun>& partial_runs) {
    std::vector<Batch> rows;
    std::vector<Partition> runs;
    for (const PartialRun& run : partial_runs) {
      rows.push_back(merged(run.partials));
      runs.push_back(run.splits);
    }
    Buffers message(rows.size());
    std::ranges::transform(rows, message.begin(), &Batch::bytes);
    message.push_back(pack(std::move(runs)));
    return message;
  }

  void decode(const Buffers& message, std::vector<PartialRun>& partial_runs) const {
    auto row = message.begin();
    for (const Partition run : unpack<std::vector<Partition>>(message.back())) {
      partial_runs.push_back({run, {Batch::decode(stage_.schema, *row++)}});
    }
  }

  Engine& engine_;
  const plan::Stage& stage_;
  bool needs_order_;
  StepRunner merge_;
};

}  // namespace

std::vector<Buffer> run_fold(Engine& engine, const plan::Stage& stage) {
  Fold fold(engine, stage, stage.reduce_work().steps.front());
  return stage.shuffle_node().route == plan::Shuffle::kTree ? fold.by_tree() : fold.at_root();
}

}  // namespace hmr::detail
