#include "gpu/sinks.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/arithmetic.hpp"

namespace hmr::detail {
namespace {

constexpr std::uint64_t kMostSlots = std::uint64_t{1} << 31;
// A kernel stops early when its table or arena overflows, so a few large steps cost less than many.
constexpr std::uint32_t kGrowthBits = 3;
// In a table that is half full, one key in four billion needs more probes.
constexpr std::uint32_t kFirstMostProbes = 32;
// The host has to fold the partial results.
constexpr std::size_t kMostPartialBytes = std::size_t{4} << 20;

Async<DeviceOutput> store(KernelRun& run, const DeviceInput& input) {
  const RowKernel& kernel = run.kernel().rows;
  const bool is_exact = kernel.yield == Yield::kOne && run.has_fixed_rows();
  DeviceBatch room =
      is_exact ? allocate_batch(run.stream_slot(), {kernel.schema, input.records})
               : run.allocate_guess(run.estimate().rows(kernel.yield, input.size()), input);
  run.begin();
  run.write_rows(input, room);
  KernelRun::Report report = co_await run.finish();
  run.count(report.status);
  if (is_exact) co_return DeviceOutput{std::move(room)};
  run.estimate().note_overflows(input.size(), report.status.repeated, run.task().shared.lane_bytes);
  DeviceOutput output = co_await run.complete(input, std::move(room), std::move(report));
  run.estimate().note_output(input.size(), output.batch.layout);
  output.buckets.clear();
  co_return output;
}

void allocate_arena(KernelRun& run, std::uint64_t bytes) {
  if (!run.kernel().keeps_views) return;
  run.task().arena = run.stream_slot().allocate_array<std::byte>(bytes);
  run.task().arena_bytes = bytes;
}

Async<DeviceOutput> fold(KernelRun& run, const DeviceInput& input) {
  const DeviceKernel& kernel = run.kernel();
  SizeEstimate& estimate = run.estimate();
  const SharedPlan shared = run.plan(kernel.sink_code, input);
  const unsigned per_block =
      kernel.sink == DeviceSink::kSum ? 1 : shared.shape.threads / kWarpLanes;
  const auto blocks = static_cast<unsigned>(std::min<std::uint64_t>(
      run.blocks_for(kernel.sink_code, shared, input.records),
      divide_up(kMostPartialBytes, std::max(per_block * kernel.value_bytes, 1U))));
  const DeviceInput partials{std::uint64_t{blocks} * per_block};
  if (run.has_fixed_rows()) {
    const DeviceOutput output{
        allocate_batch(run.stream_slot(), {kernel.rows.schema, partials.records})};
    run.begin();
    run.launch(kernel.sink_code, shared, blocks, input, &output.batch);
    const KernelRun::Report report = co_await run.finish();
    run.count(report.status);
    co_return output;
  }

  run.task().entries =
      run.stream_slot().allocate_array<std::byte>(partials.records * kernel.value_bytes);
  const std::size_t held = run.stream_slot().held();
  for (std::uint64_t arena = estimate.arena_bytes(input.size());; arena <<= kGrowthBits) {
    allocate_arena(run, arena);
    DeviceBatch room = run.allocate_guess(partials.records, partials);
    run.begin();
    run.launch(kernel.sink_code, shared, blocks, input);
    run.write_rows(partials, room);
    KernelRun::Report report = co_await run.finish();
    if (report.status.stopped == 0) {
      run.count(report.status);
      estimate.note_arena(report.status.arena_used);
      DeviceOutput output = co_await run.complete(partials, std::move(room), std::move(report));
      estimate.note_output(partials.size(), output.batch.layout);
      co_return output;
    }
    run.stream_slot().gpu().traffic.records_run_twice += input.records;
    run.stream_slot().release_since(held);
  }
}

// The sums are the one row of the output.
Async<DeviceOutput> accumulate(KernelRun& run, const DeviceInput& input) {
  const DeviceKernel& kernel = run.kernel();
  if (run.stage().sums > UINT32_MAX) throw DoesNotFit();
  const std::vector<std::uint64_t> bytes(1, run.stage().sums * kernel.value_bytes);
  const RowBytes uniform = bytes[0];
  const DeviceOutput output{
      allocate_batch(run.stream_slot(), {kernel.rows.schema, 1, bytes}, {&uniform, 1})};
  run.task().entries = output.batch.columns.front().values;
  run.stream_slot().stream().clear(run.task().entries, bytes[0]);

  std::uint64_t width = 0;
  const std::vector<ColumnShape> shapes = shapes_of(input);
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    width =
        std::max(width, shapes[i].mean_row_bytes / kernel.sink_code.input.columns[i].element_bytes);
  }
  const SumsPlan sums = plan_sums(run.stream_slot().stream().shared_bytes(), run.stage().sums,
                                  kernel.value_bytes, width);
  const SharedPlan shared = run.plan(kernel.sink_code, input, sums.needs);
  run.task().sums = sums.layout_for(shared.shape);
  // Each block ends with an atomic for every sum. So a multiprocessor gets more than one block only
  // if each has more records than there are sums.
  const std::uint64_t worthwhile =
      run.task().sums.copies == 0
          ? UINT32_MAX
          : std::max<std::uint64_t>(run.stream_slot().stream().multiprocessors(),
                                    input.records / std::max<std::uint64_t>(run.stage().sums, 1));
  const auto blocks = static_cast<unsigned>(
      std::min<std::uint64_t>(run.blocks_for(kernel.sink_code, shared, input.records), worthwhile));
  run.begin();
  run.launch(kernel.sink_code, shared, blocks, input);
  const KernelRun::Report report = co_await run.finish();
  run.count(report.status);
  co_return output;
}

void allocate_table(KernelRun& run) {
  TableView& table = run.task().table;
  const std::uint64_t slots = std::uint64_t{table.buckets} << table.slot_bits;
  if (slots > kMostSlots) throw DoesNotFit();
  table.tags = run.stream_slot().allocate_array<std::uint64_t>(slots);
  table.keys = run.stream_slot().allocate_array<std::byte>(slots * run.kernel().key_bytes);
  table.values = run.stream_slot().allocate_array<std::byte>(slots * run.kernel().value_bytes);
  run.stream_slot().stream().clear(table.tags, slots * kWord);
}

Async<DeviceOutput> combine(KernelRun& run, const DeviceInput& input, std::uint32_t buckets) {
  const DeviceKernel& kernel = run.kernel();
  SizeEstimate& estimate = run.estimate();
  Gpu& gpu = run.stream_slot().gpu();
  const bool merges = kernel.sink == DeviceSink::kMerge;
  const std::uint64_t slot_bytes = kWord + kernel.key_bytes + kernel.value_bytes;
  const std::uint64_t affordable = run.most_guessed_bytes() / (4 * slot_bytes);
  const std::uint64_t keys = merges
                                 ? std::min(input.records, affordable)
                                 : estimate.keys(kernel.yield, input.size(),
                                                 std::min(affordable, gpu.tuning.first_table_keys));
  TableView& table = run.task().table;
  table.buckets = buckets;
  table.hash_mask = gpu.tuning.device_hash_mask;
  // The spare slots are for the buckets that get more than their share of a few keys.
  table.slot_bits = std::bit_width(2 * divide_up(keys, buckets) + 7);
  std::uint64_t most_probes = kFirstMostProbes;
  std::uint64_t arena = estimate.arena_bytes(input.size());

  KernelCode code = kernel.sink_code;
  table.has_block_tables = code.block_bytes != 0 && estimate.wants_block_tables();
  if (!table.has_block_tables) code.block_bytes = 0;
  const SharedPlan shared = run.plan(code, input);
  const std::size_t held = run.stream_slot().held();
  for (bool is_first = true;; is_first = false) {
    table.most_probes = std::min(most_probes, std::uint64_t{1} << table.slot_bits);
    allocate_table(run);
    allocate_arena(run, arena);
    const DeviceInput slots{std::uint64_t{buckets} << table.slot_bits};
    const std::uint64_t most_rows = kernel.yield == Yield::kAny ? UINT64_MAX : input.records;
    const std::uint64_t rows = std::min(is_first ? keys : slots.records, most_rows);
    // A merge's output is no larger than its input, unless the reducer returns views of other
    // memory.
    DeviceBatch room = merges && input.batch && keys == input.records
                           ? allocate_batch(run.stream_slot(), input.batch->layout)
                           : run.allocate_guess(rows, input);
    run.begin(buckets, table.slot_bits);
    run.launch(code, shared, run.blocks_for(code, shared, input.records), input);
    run.write_rows(slots, room);
    KernelRun::Report report = co_await run.finish();
    if (report.status.stopped == 0) {
      run.count(report.status);
      estimate.note_arena(report.status.arena_used);
      const bool have_failed = table.has_block_tables && report.status.block_table_has_helped == 0;
      DeviceOutput output = co_await run.complete(slots, std::move(room), std::move(report));
      estimate.note_output(input.size(), output.batch.layout);
      estimate.note_keys(output.batch.rows(), have_failed);
      co_return output;
    }
    ++gpu.traffic.table_reruns;
    run.stream_slot().release_since(held);
    if ((report.status.stopped & kArenaIsFull) != 0) arena <<= kGrowthBits;
    if ((report.status.stopped & kTableIsFull) != 0) {
      table.slot_bits += kGrowthBits;
      most_probes <<= kGrowthBits;  // in case the cause is many keys with one hash
    }
  }
}

}  // namespace

Async<DeviceOutput> run_sink(KernelRun& run, const DeviceInput& input, std::uint32_t buckets) {
  switch (run.kernel().sink) {
    case DeviceSink::kStore: return store(run, input);
    case DeviceSink::kSum:
    case DeviceSink::kReduce: return fold(run, input);
    case DeviceSink::kAccumulate: return accumulate(run, input);
    default: return combine(run, input, buckets);
  }
}

}  // namespace hmr::detail
