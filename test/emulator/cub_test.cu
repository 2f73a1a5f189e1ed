// Real CUB, from a warp up to the whole device.
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/warp/warp_reduce.cuh>

#include <algorithm>
#include <numeric>

#include "support.hpp"

namespace hmr::test {
namespace {

constexpr int kThreads = 160;

// Composing these is associative but not commutative.
struct Affine {
  unsigned scale;
  unsigned long shift;
};

struct Compose {
  __host__ __device__ Affine operator()(Affine f, Affine g) const {
    return {g.scale * f.scale, (g.scale * f.shift + g.shift) & 0xffffffff};
  }
};

__global__ void reduce_warps(const int* values, int valid, int* sums) {
  using Reduce = cub::WarpReduce<int>;
  __shared__ Reduce::TempStorage storage[2];
  const int warp = threadIdx.x / 32;
  const int sum = Reduce(storage[warp]).Sum(values[threadIdx.x], warp == 0 ? 32 : valid);
  if (threadIdx.x % 32 == 0) sums[warp] = sum;
}

TEST(Cub, ReducesWholeAndPartialWarps) {
  const std::vector<int> values = scattered(64, 1000);
  int* sums = allocate<int>(2);
  reduce_warps<<<1, 64>>>(upload(values), 11, sums);
  EXPECT_EQ(download(sums, 2), (std::vector{std::reduce(&values[0], &values[32]),
                                            std::reduce(&values[32], &values[43])}));
}

template <cub::BlockReduceAlgorithm kAlgorithm>
__global__ void compose_block(const int* values, int valid, Affine* result) {
  using Reduce = cub::BlockReduce<Affine, kThreads, kAlgorithm>;
  __shared__ typename Reduce::TempStorage storage;
  const Affine own{2U * values[threadIdx.x] + 1, threadIdx.x};
  const Affine all = Reduce(storage).Reduce(own, Compose{}, valid);
  if (threadIdx.x == 0) *result = all;
}

TEST(Cub, ReducesABlockOfStructsInOrder) {
  const std::vector<int> values = scattered(kThreads, 1000);
  for (const auto kernel : {compose_block<cub::BLOCK_REDUCE_WARP_REDUCTIONS>,
                            compose_block<cub::BLOCK_REDUCE_RAKING>}) {
    for (const int valid : {1, 33, kThreads}) {
      Affine expected{1, 0};
      for (int i = 0; i < valid; ++i) expected = Compose{}(expected, {2U * values[i] + 1, 1UL * i});
      Affine* result = allocate<Affine>(1);
      kernel<<<1, kThreads>>>(upload(values), valid, result);
      EXPECT_EQ(download(result).scale, expected.scale);
      EXPECT_EQ(download(result).shift, expected.shift);
    }
  }
}

template <cub::BlockScanAlgorithm kAlgorithm>
__global__ void scan_block(int* values) {
  using Scan = cub::BlockScan<int, kThreads, kAlgorithm>;
  __shared__ typename Scan::TempStorage storage;
  Scan(storage).InclusiveSum(values[threadIdx.x], values[threadIdx.x]);
}

TEST(Cub, ScansABlock) {
  for (const auto kernel :
       {scan_block<cub::BLOCK_SCAN_RAKING>, scan_block<cub::BLOCK_SCAN_WARP_SCANS>}) {
    std::vector<int> values = scattered(kThreads, 1000);
    int* device = upload(values);
    kernel<<<1, kThreads>>>(device);
    std::partial_sum(values.begin(), values.end(), values.begin());
    EXPECT_EQ(download(device, kThreads), values);
  }
}

// Calls it once for the size of its scratch memory, and once to run.
template <class Algorithm>
void run(Algorithm algorithm) {
  std::size_t bytes = 0;
  check(algorithm(nullptr, bytes));
  check(algorithm(allocate<char>(bytes), bytes));
}

// Many more tiles than are resident, each looking back at those before it.
TEST(Cub, ScansTheDevice) {
  constexpr int kCount = 300'007;
  std::vector<int> values = scattered(kCount, 1000);
  int* device = upload(values);
  run([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(scratch, bytes, device, device, kCount);
  });
  std::exclusive_scan(values.begin(), values.end(), values.begin(), 0);
  EXPECT_EQ(download(device, kCount), values);
}

TEST(Cub, ReducesTheDevice) {
  for (const int count : {5, 200'003}) {
    const std::vector<int> values = scattered(count, 1000);
    int* device = upload(values);
    int* sum = allocate<int>(1);
    run([&](void* scratch, std::size_t& bytes) {
      return cub::DeviceReduce::Sum(scratch, bytes, device, sum, count);
    });
    EXPECT_EQ(download(sum), std::reduce(values.begin(), values.end()));
  }
}

TEST(Cub, ReducesByKey) {
  constexpr int kCount = 50'001;
  constexpr int kKeys = 300;
  std::vector<int> keys = scattered(kCount, kKeys);
  std::vector<int> values = keys;
  std::sort(keys.begin(), keys.end());
  std::vector<int> expected(kKeys);
  for (int i = 0; i < kCount; ++i) expected[keys[i]] += values[i];

  int* device_keys = upload(keys);
  int* device_values = upload(values);
  int* unique = allocate<int>(kKeys);
  int* sums = allocate<int>(kKeys);
  int* runs = allocate<int>(1);
  run([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceReduce::ReduceByKey(scratch, bytes, device_keys, unique, device_values, sums,
                                          runs, cuda::std::plus<>{}, kCount);
  });
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  EXPECT_EQ(download(runs), kKeys);
  EXPECT_EQ(download(unique, kKeys), keys);
  EXPECT_EQ(download(sums, kKeys), expected);
}

}  // namespace
}  // namespace hmr::test
