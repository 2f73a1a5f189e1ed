// Launches a stage's kernels over one input, for each kind of sink.
#include <algorithm>
#include <bit>
#include <utility>

#include "base/arithmetic.hpp"
#include "gpu/kernel_run.hpp"

namespace hmr::detail {
namespace {

constexpr std::uint64_t kMostSlots = std::uint64_t{1} << 31;
// A kernel stops early when its table or arena overflows, so a few large steps cost less than many.
constexpr std::uint32_t kGrowthBits = 3;
// In a table that is half full, one key in four billion needs more probes.
constexpr std::uint32_t kFirstMostProbes = 32;
// The host has to fold the partial results.
constexpr std::size_t kMostPartialBytes = std::size_t{4} << 20;

}  // namespace

Async<DeviceOutput> KernelRun::store(const DeviceInput& input) {
  const Yield yield = kernel_.rows.yield;
  const bool is_exact = yield == Yield::kOne && has_fixed_rows();
  DeviceBatch room = is_exact ? allocate_batch(stream_slot_, {kernel_.rows.schema, input.records})
                              : allocate_guess(estimate_.rows(yield, input.size()), input);
  begin();
  write_rows(input, room);
  Report report = co_await finish();
  count(report.status);
  if (is_exact) co_return DeviceOutput{std::move(room)};
  estimate_.note_overflows(input.size(), report.status.repeated, task_.shared.lane_bytes);
  DeviceOutput output = co_await complete(input, std::move(room), std::move(report));
  estimate_.note_output(input.size(), output.batch.layout);
  output.buckets.clear();
  co_return output;
}

void KernelRun::allocate_arena(std::uint64_t bytes) {
  if (!kernel_.keeps_views) return;
  task_.arena = stream_slot_.allocate_array<std::byte>(bytes);
  task_.arena_bytes = bytes;
}

Async<DeviceOutput> KernelRun::fold(const DeviceInput& input) {
  const SharedPlan shared = plan(kernel_.sink_code, input);
  const unsigned per_block =
      kernel_.sink == DeviceSink::kSum ? 1 : shared.shape.threads / kWarpLanes;
  const auto blocks = static_cast<unsigned>(std::min<std::uint64_t>(
      blocks_for(kernel_.sink_code, shared, input.records),
      divide_up(kMostPartialBytes, std::max(per_block * kernel_.value_bytes, 1U))));
  const DeviceInput partials{std::uint64_t{blocks} * per_block};
  if (has_fixed_rows()) {
    const DeviceOutput output{
        allocate_batch(stream_slot_, {kernel_.rows.schema, partials.records})};
    begin();
    launch(kernel_.sink_code, shared, blocks, input, &output.batch);
    const Report report = co_await finish();
    count(report.status);
    co_return output;
  }

  task_.entries = stream_slot_.allocate_array<std::byte>(partials.records * kernel_.value_bytes);
  const std::size_t held = stream_slot_.held();
  for (std::uint64_t arena = estimate_.arena_bytes(input.size());; arena <<= kGrowthBits) {
    allocate_arena(arena);
    DeviceBatch room = allocate_guess(partials.records, partials);
    begin();
    launch(kernel_.sink_code, shared, blocks, input);
    write_rows(partials, room);
    Report report = co_await finish();
    if (report.status.stopped == 0) {
      count(report.status);
      estimate_.note_arena(report.status.arena_used);
      DeviceOutput output = co_await complete(partials, std::move(room), std::move(report));
      estimate_.note_output(partials.size(), output.batch.layout);
      co_return output;
    }
    stream_slot_.gpu().traffic.records_run_twice += input.records;
    stream_slot_.release_since(held);
  }
}

// The sums are the one row of the output.
Async<DeviceOutput> KernelRun::accumulate(const DeviceInput& input) {
  if (stage_.sums > UINT32_MAX) throw DoesNotFit();
  const std::vector<std::uint64_t> bytes(1, stage_.sums * kernel_.value_bytes);
  const RowBytes uniform = bytes[0];
  const DeviceOutput output{
      allocate_batch(stream_slot_, {kernel_.rows.schema, 1, bytes}, {&uniform, 1})};
  task_.entries = output.batch.columns.front().values;
  stream_slot_.stream().clear(task_.entries, bytes[0]);

  std::uint64_t width = 0;
  const std::vector<ColumnShape> shapes = shapes_of(input);
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    width = std::max(width,
                     shapes[i].mean_row_bytes / kernel_.sink_code.input.columns[i].element_bytes);
  }
  const SumsPlan sums =
      plan_sums(stream_slot_.stream().shared_bytes(), stage_.sums, kernel_.value_bytes, width);
  const SharedPlan shared = plan(kernel_.sink_code, input, sums.needs);
  task_.sums = sums.layout_for(shared.shape);
  // Each block ends with an atomic for every sum. So a multiprocessor gets more than one block only
  // if each has more records than there are sums.
  const std::uint64_t worthwhile =
      task_.sums.copies == 0
          ? UINT32_MAX
          : std::max<std::uint64_t>(stream_slot_.stream().multiprocessors(),
                                    input.records / std::max<std::uint64_t>(stage_.sums, 1));
  const auto blocks = static_cast<unsigned>(
      std::min<std::uint64_t>(blocks_for(kernel_.sink_code, shared, input.records), worthwhile));
  begin();
  launch(kernel_.sink_code, shared, blocks, input);
  const Report report = co_await finish();
  count(report.status);
  co_return output;
}

void KernelRun::allocate_table() {
  TableView& table = task_.table;
  const std::uint64_t slots = std::uint64_t{table.buckets} << table.slot_bits;
  if (slots > kMostSlots) throw DoesNotFit();
  table.tags = stream_slot_.allocate_zeros<std::uint64_t>(slots);
  table.keys = stream_slot_.allocate_array<std::byte>(slots * kernel_.key_bytes);
  table.values = stream_slot_.allocate_array<std::byte>(slots * kernel_.value_bytes);
}

Async<DeviceOutput> KernelRun::combine(const DeviceInput& input, std::uint32_t buckets) {
  Gpu& gpu = stream_slot_.gpu();
  const bool merges = kernel_.sink == DeviceSink::kMerge;
  const std::uint64_t slot_bytes = kWord + kernel_.key_bytes + kernel_.value_bytes;
  const std::uint64_t affordable = most_guessed_bytes() / (4 * slot_bytes);
  const std::uint64_t keys =
      merges ? std::min(input.records, affordable)
             : estimate_.keys(kernel_.yield, input.size(),
                              std::min(affordable, gpu.tuning.first_table_keys));
  TableView& table = task_.table;
  table.buckets = buckets;
  table.hash_mask = gpu.tuning.device_hash_mask;
  // The spare slots are for the buckets that get more than their share of a few keys.
  table.slot_bits = std::bit_width(2 * divide_up(keys, buckets) + 7);
  std::uint64_t most_probes = kFirstMostProbes;
  std::uint64_t arena = estimate_.arena_bytes(input.size());

  KernelCode code = kernel_.sink_code;
  table.has_block_tables = code.block_bytes != 0 && estimate_.wants_block_tables();
  if (!table.has_block_tables) code.block_bytes = 0;
  const SharedPlan shared = plan(code, input);
  const std::size_t held = stream_slot_.held();
  for (bool is_first = true;; is_first = false) {
    table.most_probes = std::min(most_probes, std::uint64_t{1} << table.slot_bits);
    allocate_table();
    allocate_arena(arena);
    const DeviceInput slots{std::uint64_t{buckets} << table.slot_bits};
    const std::uint64_t most_rows = kernel_.yield == Yield::kAny ? UINT64_MAX : input.records;
    const std::uint64_t rows = std::min(is_first ? keys : slots.records, most_rows);
    // A merge's output is no larger than its input, unless the reducer returns views of other
    // memory.
    DeviceBatch room = merges && input.batch && keys == input.records
                           ? allocate_batch(stream_slot_, input.batch->layout)
                           : allocate_guess(rows, input);
    begin(buckets, table.slot_bits);
    launch(code, shared, blocks_for(code, shared, input.records), input);
    write_rows(slots, room);
    Report report = co_await finish();
    if (report.status.stopped == 0) {
      count(report.status);
      estimate_.note_arena(report.status.arena_used);
      const bool have_failed = table.has_block_tables && report.status.block_table_has_helped == 0;
      DeviceOutput output = co_await complete(slots, std::move(room), std::move(report));
      estimate_.note_output(input.size(), output.batch.layout);
      estimate_.note_keys(output.batch.rows(), have_failed);
      co_return output;
    }
    ++gpu.traffic.table_reruns;
    stream_slot_.release_since(held);
    if ((report.status.stopped & kArenaIsFull) != 0) arena <<= kGrowthBits;
    if ((report.status.stopped & kTableIsFull) != 0) {
      table.slot_bits += kGrowthBits;
      most_probes <<= kGrowthBits;  // in case the cause is many keys with one hash
    }
  }
}

Async<DeviceOutput> KernelRun::run(const DeviceInput& input, std::uint32_t buckets) {
  switch (kernel_.sink) {
    case DeviceSink::kStore: return store(input);
    case DeviceSink::kSum:
    case DeviceSink::kReduce: return fold(input);
    case DeviceSink::kAccumulate: return accumulate(input);
    default: return combine(input, buckets);
  }
}

}  // namespace hmr::detail
