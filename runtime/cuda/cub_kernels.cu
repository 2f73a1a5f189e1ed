// The scan and the merge sort.
#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "cuda/keys.cuh"

namespace hmr::detail::steps {
namespace {

// It is not inlined, since the sort compares in dozens of places.
__device__ __noinline__ bool is_less(const DeviceKey& key, std::uint32_t a, std::uint32_t b) {
  return compare_rows(key, a, key, b) < 0;
}

struct EntryLess {
  const DeviceKey* key;

  __device__ bool operator()(const MergeSort::Entry& a, const MergeSort::Entry& b) const {
    if (a.word != b.word) return a.word < b.word;
    // CUB fills a partial tile with copies of one entry or with garbage, and compares those too.
    return a.row != b.row && max(a.row, b.row) < key->rows && is_less(*key, a.row, b.row);
  }
};

HMR_KERNEL make_entries(HMR_ARGUMENT MergeSort task) {
  const KeyColumn first = task.key->columns[0];
  for_each_in_grid(task.rows,
                   [&](std::uint32_t row) { task.entries[row] = {order_word(first, row), row}; });
}

HMR_KERNEL list_rows_of_entries(HMR_ARGUMENT MergeSort task) {
  for_each_in_grid(task.rows, [&](std::uint64_t i) { task.order[i] = task.entries[i].row; });
}

// One warp scans so few words in one launch, where CUB takes two.
constexpr std::uint64_t kFewWords = 256;

HMR_KERNEL scan_in_one_warp(HMR_ARGUMENT ScanWords task) {
  std::uint64_t before = 0;
  for_each_in_grid(round_up(task.count, kWarpLanes), [&](std::uint64_t i) {
    const std::uint64_t sum = before + inclusive_sum(i < task.count ? task.words[i] : 0);
    if (i < task.count) task.words[i] = sum;
    before = shuffle(sum, kWarpLanes - 1);
  });
}

}  // namespace

template <>
void launch(Queue queue, const ScanWords& kernel) {
  if (kernel.count <= kFewWords) {
    if (kernel.scratch.memory != nullptr) launch_over(scan_in_one_warp, queue, kWarpLanes, kernel);
    return;
  }
  check_cuda(cub::DeviceScan::InclusiveSum(kernel.scratch.memory, *kernel.scratch.bytes,
                                           kernel.words, kernel.words, kernel.count, queue.stream),
             "cub::DeviceScan");
}

template <>
void launch(Queue queue, const MergeSort& kernel) {
  const bool runs = kernel.scratch.memory != nullptr;
  if (runs) launch_over(make_entries, queue, kernel.rows, kernel);
  check_cuda(cub::DeviceMergeSort::StableSortKeys(
                 kernel.scratch.memory, *kernel.scratch.bytes, kernel.entries,
                 static_cast<std::uint32_t>(kernel.rows), EntryLess{kernel.key}, queue.stream),
             "cub::DeviceMergeSort");
  if (runs) launch_over(list_rows_of_entries, queue, kernel.rows, kernel);
}

}  // namespace hmr::detail::steps
