// The body of the CUDA kernels, compiled for the host and run a thread at a time. This checks its
// logic, not what nvcc makes of it.
#include <gmock/gmock.h>

#include <numeric>
#include <utility>

#include <hmr/core/pieces.hpp>
#include <hmr/cuda/thread_loop.hpp>

#include "data/batch.hpp"

namespace hmr::detail {
namespace {

using testing::ElementsAre;
using testing::Pair;
using Counted = std::pair<Str, long>;

template <class Stage>
void launch(const Stage& stage, const DeviceTask& task) {
  constexpr std::size_t kThreads = 3;
  for (std::size_t thread = kThreads; thread-- > 0;) run_thread(stage, task, {thread, kThreads});
}

// Measures, sums up the extents, and writes.
template <class T, class Stage>
Batch run_both_passes(const Stage& stage, DeviceTask task) {
  std::vector<std::uint64_t> extents((1 + kColumnCount<T>)*task.records);
  task.extents = extents.data();
  task.pass = DevicePass::kMeasure;
  launch(stage, task);
  std::vector<std::uint64_t> totals(1 + kColumnCount<T>);
  for (std::size_t i = 0; i < extents.size(); ++i) {
    totals[i / task.records] += std::exchange(extents[i], totals[i / task.records]);
  }
  Batch batch(kSchema<T>, totals[0], std::span(totals).subspan(1), true);
  std::vector<OutputColumn> columns;
  for (std::size_t i = 0; i < kColumnCount<T>; ++i) {
    columns.push_back({batch.values(i), batch.offsets(i), 0});
    if (kColumnTypes<T>.at(i).is_variable()) batch.offsets(i)[0] = 0;
  }
  task.columns = columns.data();
  task.tags = batch.tags();
  task.pass = DevicePass::kWrite;
  launch(stage, task);
  return batch;
}

template <class T>
std::vector<T> rows_of(const Batch& batch) {
  std::vector<T> rows(batch.rows());
  for (std::size_t row = 0; row < rows.size(); ++row)
    rows[row] = read_row<T>(batch.view().columns, row);
  return rows;
}

DeviceTask range_task(std::size_t count) {
  DeviceTask task{};
  task.input.range = {1, count};
  task.records = count;
  return task;
}

TEST(ThreadLoop, CountsWordsEvenIfAllHashesCollide) {
  const auto each_word = [](Str line, auto& emit) {
    for (const Str word : words(line)) emit({word, 1});
  };
  const std::array<std::uint64_t, 4> starts{0, 7, 8, 15};
  DeviceTask lines{};
  lines.input.text = {"to be\r\n\nbe, to\n", 15, '\n'};
  lines.line_starts = starts.data();
  lines.records = 3;
  using Steps = FlatMap<NoSteps, decltype(each_word), Counted>;
  const Batch pairs =
      run_both_passes<Counted>(Stage<LineSource, Steps, Combine<Str, long, std::plus<>>>(), lines);
  EXPECT_THAT(rows_of<Counted>(pairs),
              ElementsAre(Pair("to", 1), Pair("be", 1), Pair("be,", 1), Pair("to", 1)));
  EXPECT_EQ(pairs.tags()[0], hash_key(Str("to")) | 1);

  std::fill_n(pairs.tags(), pairs.rows(), 1);
  DeviceTask sorted{};
  sorted.input.batch = pairs.view();
  sorted.records = pairs.rows();
  const Batch merged = run_both_passes<Counted>(
      Stage<BatchSource<Counted>, NoSteps, Merge<Str, long, std::plus<>>>(), sorted);
  EXPECT_THAT(rows_of<Counted>(merged), ElementsAre(Pair("to", 2), Pair("be", 1), Pair("be,", 1)));
}

TEST(ThreadLoop, StoresAndFoldsInOrder) {
  const auto is_odd = [](long i) { return i % 2 == 1; };
  using Odd = Filter<NoSteps, decltype(is_odd)>;
  const auto rows = [](const auto& stage) {
    return rows_of<long>(run_both_passes<long>(stage, range_task(7)));
  };
  EXPECT_THAT(rows(Stage<RangeSource, Odd, Store<long>>()), ElementsAre(1, 3, 5, 7));
  EXPECT_THAT(rows(Stage<RangeSource, Odd, Count>()), ElementsAre(2, 1, 1));
  EXPECT_THAT(rows(Stage<RangeSource, NoSteps, Sum<long>>()), ElementsAre(6, 15, 7));
  EXPECT_THAT(rows(Stage<RangeSource, NoSteps, Reduce<long, std::multiplies<>>>{{}, {1, {}}}),
              ElementsAre(6, 120, 7));
}

TEST(ThreadLoop, Accumulates) {
  const auto by_parity = [](long i, auto& acc) { acc.add(i % 2, i); };
  std::array<long, 2> sums{};
  OutputColumn column{reinterpret_cast<std::byte*>(sums.data()), nullptr, 0};
  DeviceTask task = range_task(7);
  task.columns = &column;
  launch(Stage<RangeSource, NoSteps, Accumulate<long, decltype(by_parity)>>{{}, {2, {}}}, task);
  EXPECT_THAT(sums, ElementsAre(12, 16));
}

}  // namespace
}  // namespace hmr::detail
