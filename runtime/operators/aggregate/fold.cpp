#include "operators/aggregate/fold.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <utility>

#include "base/check.hpp"
#include "data/select_rows.hpp"
#include "exec/cpu/step_runner.hpp"

namespace hmr::detail {
namespace {

// The partial results of a run of splits, in order. If order does not matter, the run is empty,
// which makes any two of them neighbours.
struct Stint {
  Partition splits;
  std::vector<Batch> partials{};
};

void append(Stint& to, const Stint& next) {
  to.splits.end = next.splits.end;
  to.partials.insert(to.partials.end(), next.partials.begin(), next.partials.end());
}

std::vector<Stint> join_neighbours(std::vector<Stint> stints) {
  std::ranges::stable_sort(stints, {}, [](const Stint& each) { return each.splits.begin; });
  std::vector<Stint> joined;
  for (Stint& each : stints) {
    if (!joined.empty() && joined.back().splits.end == each.splits.begin) {
      append(joined.back(), each);
    } else {
      joined.push_back(std::move(each));
    }
  }
  return joined;
}

// For two batches of one cell. Floating-point numbers may differ by their rounding.
bool are_alike(const Batch& a, const Batch& b) {
  const auto are_close = [&]<class T>(T tolerance) {
    const T x = *reinterpret_cast<const T*>(a.values(0));
    const T y = *reinterpret_cast<const T*>(b.values(0));
    return !(std::abs(x - y) > tolerance * std::abs(x));
  };
  const ColumnType type = a.schema().columns[0];
  if (type.kind == ElementKind::kFloat) {
    if (type.element_bytes == sizeof(float)) return are_close(1e-4F);
    return type.element_bytes != sizeof(double) || are_close(1e-12);
  }
  return std::ranges::equal(std::span(a.values(0), value_bytes_of(a, 0)),
                            std::span(b.values(0), value_bytes_of(b, 0)));
}

class Fold {
 public:
  Fold(Engine& engine, const plan::Stage& stage, const Step& merge)
      : engine_(engine),
        stage_(stage),
        needs_order_(merge.kernel->needs_order),
        merge_(engine, merge, SIZE_MAX) {}

  Buffers at_root() {
    // Fixed, since rounding goes by it.
    constexpr std::uint64_t kLoadAtATime = std::uint64_t{4} << 20;
    PartitionBuffers arrived(engine_.buffer_manager(), SpillArena::kTransient);
    const Receiver receiver = stage_.fixes_order ? arrived.receiver() : Receiver();
    Inbox inbox =
        run_maps(engine_, stage_, {.name = "gather", .take = send_to_root, .receiver = receiver})
            .inbox;
    return on_root(engine_.channel(), [&] {
      std::vector<Batch> partials = decode_all(stage_.schema, inbox[kRootBucket]);
      arrived.take_pile(kRootBucket, stage_.schema)
          .for_each(kLoadAtATime, [&](const Batch& more, std::uint64_t /*first_row*/) {
            partials.push_back(more);
            partials = {merged(partials)};
          });
      return Buffers{result_of(partials).bytes()};
    });
  }

  Buffers by_tree() {
    std::vector<Stint> stints = run_own_tasks();
    return all_reduce(engine_.channel(), [&](const std::vector<Buffers>& children) {
      for (const Buffers& child : children) decode(child, stints);
      stints = join_neighbours(std::move(stints));
      if (engine_.rank() != 0) return encode(stints);
      check(stints.size() <= 1, "the tasks of a phase cover its splits");
      return Buffers{result_of(stints.empty() ? std::vector<Batch>() : stints[0].partials).bytes()};
    });
  }

 private:
  // Every task starts from the identity. One that changes the result, such as the 100 of
  // `reduce(100, plus)`, has done so once for each task. So it is merged in once more, as a test.
  // Only a number or a text is tested, since a struct may have several forms of one value.
  Batch result_of(const std::vector<Batch>& partials) {
    Batch result = merged(partials);
    const ColumnType type = stage_.schema.columns[0];
    if (!needs_order_ || partials.empty() || stage_.schema.size != 1 ||
        (type.elements != 1 && type.kind != ElementKind::kChar) ||
        are_alike(result, merged({result}))) {
      return result;
    }
    throw Error(stage_.output +
                ": the first argument is used any number of times, so it must leave a value as it "
                "is, as 0 does in a sum: combine a starting value with the result instead");
  }

  std::vector<Stint> run_own_tasks() {
    std::mutex mutex;
    std::vector<Stint> done;
    Sink sink{"gather", keep_here};
    if (needs_order_) {
      sink.note_done = [&](Partition splits) {
        const std::scoped_lock lock(mutex);
        done.push_back({splits});
      };
    }
    Inbox inbox = run_maps(engine_, stage_, sink).inbox;
    const std::vector<ShuffleBlock>& kept = inbox[engine_.rank()];
    if (!needs_order_) return {{{}, decode_all(stage_.schema, kept)}};

    done = join_neighbours(std::move(done));
    auto stint = done.begin();
    for (const ShuffleBlock& parcel : kept) {
      while (parcel.order.split >= stint->splits.end) ++stint;
      stint->partials.push_back(Batch::decode(stage_.schema, parcel.bytes));
    }
    return done;
  }

  // One row. No task is running, so a slot is free.
  Batch merged(const std::vector<Batch>& partials) {
    Slot& slot = engine_.funnel().slots().front();
    const Batch all = concatenate(stage_.schema, partials);
    const Batch row = without_counting([&] { return merge_.reduce(slot, {&all, 1}).front(); });
    merge_.release(slot);
    return row;
  }

  // A row for each stint, and then where they lie.
  Buffers encode(const std::vector<Stint>& stints) {
    std::vector<Batch> rows;
    std::vector<Partition> runs;
    for (const Stint& stint : stints) {
      rows.push_back(merged(stint.partials));
      runs.push_back(stint.splits);
    }
    Buffers message(rows.size());
    std::ranges::transform(rows, message.begin(), &Batch::bytes);
    message.push_back(pack(std::move(runs)));
    return message;
  }

  void decode(const Buffers& message, std::vector<Stint>& stints) const {
    auto row = message.begin();
    for (const Partition run : unpack<std::vector<Partition>>(message.back())) {
      stints.push_back({run, {Batch::decode(stage_.schema, *row++)}});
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
