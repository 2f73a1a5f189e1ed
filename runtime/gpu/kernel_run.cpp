#include "gpu/kernel_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "base/arithmetic.hpp"
#include "base/check.hpp"
#include "base/fault.hpp"

namespace hmr::detail {
namespace {

constexpr std::size_t kStatusWords = sizeof(DeviceStatus) / kWord;

// Returns the rows between two extents.
DeviceSlice slice_between(const DeviceBatch& batch, const std::uint64_t* begin,
                          const std::uint64_t* end) {
  DeviceSlice slice{batch, {*begin, *end}, {}};
  for (const ColumnType& type : columns_of(batch.schema())) {
    slice.bytes.push_back(type.is_variable() ? Partition{*++begin, *++end}
                                             : Partition{slice.rows.begin * type.row_bytes(),
                                                         slice.rows.end * type.row_bytes()});
  }
  return slice;
}

bool fits_in(const BatchLayout& needed, const BatchLayout& room) {
  return needed.rows() <= room.rows() &&
         std::ranges::equal(needed.regions(), room.regions(), std::less_equal(),
                            &BatchLayout::Region::size, &BatchLayout::Region::size);
}

}  // namespace

std::vector<ColumnShape> KernelRun::shapes_of(const DeviceInput& input) {
  std::vector<ColumnShape> shapes;
  for (std::size_t i = 0; input.batch && i < input.batch->columns.size(); ++i) {
    const std::uint64_t bytes = input.batch->layout.values(i).size;
    shapes.push_back(
        {input.batch->columns[i], divide_up(bytes, std::max<std::uint64_t>(input.records, 1))});
  }
  return shapes;
}

KernelRun::KernelRun(StreamSlot& stream_slot, const DeviceKernel& kernel,
                     const StageArgument& stage, std::span<const SourceLine> lambdas)
    : stream_slot_(stream_slot),
      kernel_(kernel),
      stage_(stage),
      lambdas_(lambdas),
      estimate_(stream_slot.gpu().estimates[&kernel]),
      extents_(1 +
               std::ranges::count_if(columns_of(kernel.rows.schema), &ColumnType::is_variable)) {}

void KernelRun::begin(std::uint32_t groups, std::uint32_t group_bits) {
  auto* const words =
      stream_slot_.allocate_zeros<std::uint64_t>(kStatusWords + (groups + 2) * extents_);
  task_.status = reinterpret_cast<DeviceStatus*>(words);
  task_.rows = {.capacity = 0,
                .look_back = nullptr,
                .longest = words + kStatusWords,
                .bounds = words + kStatusWords + extents_,
                .groups = groups,
                .group_bits = group_bits};
}

Async<KernelRun::Report> KernelRun::finish() {
  const std::vector<std::uint64_t> words =
      co_await stream_slot_.download_array(reinterpret_cast<const std::uint64_t*>(task_.status),
                                           kStatusWords + (task_.rows.groups + 2) * extents_);
  const std::uint64_t* const longest = words.data() + kStatusWords;
  Report report{
      {}, {longest, longest + extents_}, {longest + extents_, std::to_address(words.end())}};
  std::memcpy(static_cast<void*>(&report.status), words.data(), sizeof(DeviceStatus));
  if ((report.status.stopped & kLambdaHasFailed) != 0) {
    throw Error(
        fmt::format("{} (on a GPU, in {})", report.status.message.data(), name_lambdas(lambdas_)));
  }
  co_return report;
}

void KernelRun::count(const DeviceStatus& status) {
  for (const CounterSum counter : status.counters) {
    if (counter.id != 0) stream_slot_.deltas().add(counter);
  }
}

SharedPlan KernelRun::plan(const KernelCode& code, const DeviceInput& input, SharedNeeds needs) {
  return plan_shared_memory(stream_slot_.stream().shared_bytes(), code, needs, stage_,
                            shapes_of(input));
}

unsigned KernelRun::blocks_for(const KernelCode& code, const SharedPlan& plan,
                               std::uint64_t records) {
  return static_cast<unsigned>(
      std::clamp<std::uint64_t>(divide_up(records, code.pack * plan.shape.threads), 1,
                                stream_slot_.stream().resident_blocks(code.entry, plan.shape)));
}

void KernelRun::launch(const KernelCode& code, const SharedPlan& plan, unsigned blocks,
                       const DeviceInput& input, const DeviceBatch* output) {
  task_.records = input.records;
  task_.first = input.first;
  task_.shared = plan.layout;
  // A kernel takes its columns even if it does not use them, and always takes at least one.
  std::vector<InputColumn> read = plan.columns;
  read.resize(code.input.size + 1);
  std::vector<OutputColumn> written(kernel_.rows.schema.size + 1);
  for (std::size_t i = 0; output != nullptr && i < output->columns.size(); ++i) {
    written[i] = {output->columns[i].values, output->columns[i].offsets,
                  output->layout.values(i).size};
  }
  std::array<const void*, 4> arguments{stage_.bytes.data(), &task_, read.data(), written.data()};
  stream_slot_.stream().launch(code.entry, blocks, plan.shape, arguments);
}

std::size_t KernelRun::most_guessed_bytes() const { return stream_slot_.gpu().pool->budget() / 8; }

DeviceBatch KernelRun::allocate_guess(std::uint64_t rows, const DeviceInput& input) {
  const std::size_t most = most_guessed_bytes();
  try {
    return allocate_batch(stream_slot_,
                          estimate_.output(kernel_.rows.schema, rows, input.size(), most));
  } catch (const DoesNotFit&) {
    // The kernel then only measures its output.
    return allocate_batch(stream_slot_, {kernel_.rows.schema, 0});
  }
}

void KernelRun::write_rows(const DeviceInput& input, const DeviceBatch& room) {
  const RowKernel& kernel = kernel_.rows;
  const std::size_t buffer = row_buffer_bytes(stream_slot_.stream().shared_bytes(), kernel,
                                              estimate_.lane_bytes(kernel, input.size()));
  const SharedPlan shared = plan(kernel.code, input, {.lane_bytes = buffer});
  if (kernel.yield != Yield::kOne || !has_fixed_rows()) {
    const std::uint64_t turns = divide_up(input.records, kernel.code.pack * shared.shape.threads);
    task_.rows.capacity = room.rows();
    task_.rows.look_back = stream_slot_.allocate_zeros<std::uint64_t>(1 + turns * extents_);
  }
  launch(kernel.code, shared, blocks_for(kernel.code, shared, input.records), input, &room);
}

Async<DeviceOutput> KernelRun::complete(const DeviceInput& input, DeviceBatch room, Report report) {
  const std::uint64_t* const bounds = report.bounds.data();
  const std::uint32_t groups = task_.rows.groups;
  const BatchLayout layout = slice_between(room, bounds, bounds + groups * extents_).layout();
  if (!fits_in(layout, room.layout)) {
    stream_slot_.release(std::exchange(room.memory, nullptr).get());
    room = allocate_batch(stream_slot_, layout);
    begin(groups, task_.rows.group_bits);
    write_rows(input, room);
    const Report again = co_await finish();
    check(again.bounds == report.bounds, "a kernel writes as much as it has measured");
    if (kernel_.sink == DeviceSink::kStore)
      stream_slot_.gpu().traffic.records_run_twice += input.records;
  } else if (kernel_.sink == DeviceSink::kStore) {
    stream_slot_.gpu().traffic.records_run_twice += report.status.repeated;
  }

  DeviceOutput output{std::move(room)};
  output.batch.layout = layout;
  for (std::size_t i = 0, extent = 0; i < layout.schema().size; ++i) {
    if (!layout.schema().columns[i].is_variable()) continue;
    const std::uint64_t longest = report.longest[++extent];
    DeviceColumn& column = output.batch.columns[i];
    if (longest * layout.rows() == layout.values(i).size)
      column = {column.values, nullptr, longest};
  }
  for (std::size_t group = 0; group < groups; ++group) {
    const std::uint64_t* const start = bounds + group * extents_;
    output.buckets.push_back(slice_between(output.batch, start, start + extents_));
  }
  co_return output;
}

}  // namespace hmr::detail
