// Thrust, libcu++ and CUB's radix sort, which take nvcc long to compile.
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>
#include <thrust/transform.h>
#include <cub/device/device_radix_sort.cuh>

#include <cuda/atomic>

#include <algorithm>
#include <map>
#include <numeric>

#include "support.hpp"

namespace hmr::test {
namespace {

template <class T>
std::vector<T> on_host(const thrust::device_vector<T>& values) {
  return download(values.data().get(), values.size());
}

struct Halve {
  __host__ __device__ double operator()(int value) const { return value / 2.0; }
};

TEST(Thrust, TransformsFromAnyOffsetAndReduces) {
  for (const int count : {3, 100'003}) {
    const std::vector<int> values = scattered(count, 1000);
    const thrust::device_vector<int> input(values);
    thrust::device_vector<double> halves(count - 1);
    thrust::transform(input.begin() + 1, input.end(), halves.begin(), Halve{});
    EXPECT_EQ(2 * thrust::reduce(halves.begin(), halves.end()),
              std::reduce(values.begin() + 1, values.end()));
    thrust::device_vector<int> negated(count - 1);
    thrust::transform(input.begin() + 1, input.end(), negated.begin(), cuda::std::negate<int>());
    const std::vector<int> results = on_host(negated);
    for (int i = 1; i < count; ++i) ASSERT_EQ(results[i - 1], -values[i]);
  }
}

TEST(Thrust, SortsAndReducesByKey) {
  const std::vector<int> numbers = scattered(60'001, 1 << 20);
  std::vector<int> host_keys;
  std::map<int, int> expected;
  for (const int number : numbers) expected[host_keys.emplace_back(number % 999 - 500)] += number;

  thrust::device_vector<int> keys(host_keys);
  thrust::device_vector<int> values(numbers);
  thrust::device_vector<int> unique(expected.size());
  thrust::device_vector<int> sums(expected.size());
  thrust::sort_by_key(keys.begin(), keys.end(), values.begin());
  thrust::reduce_by_key(keys.begin(), keys.end(), values.begin(), unique.begin(), sums.begin());
  std::size_t i = 0;
  for (const auto& [key, sum] : expected) {
    ASSERT_EQ(unique[i], key);
    ASSERT_EQ(sums[i++], sum);
  }
}

struct ByLastDigit {
  __host__ __device__ bool operator()(int a, int b) const { return a % 10 < b % 10; }
};

TEST(Thrust, MergeSortsWithAComparator) {
  std::vector<int> values = scattered(30'001, 1 << 20);
  thrust::device_vector<int> device(values);
  thrust::stable_sort(device.begin(), device.end(), ByLastDigit{});
  std::stable_sort(values.begin(), values.end(), ByLastDigit{});
  EXPECT_EQ(on_host(device), values);
}

__global__ void take_turns(long* turn, char* narrow) {
  const cuda::atomic_ref<long, cuda::thread_scope_device> now(*turn);
  const long own = blockIdx.x * blockDim.x + threadIdx.x;
  for (long seen = now.load(); seen != own; seen = now.load()) now.wait(seen);
  cuda::atomic_ref<char>(*narrow).fetch_add(1, cuda::memory_order_relaxed);
  now.store(own + 1, cuda::memory_order_release);
}

TEST(Libcudacxx, WaitsOnAtomics) {
  long* turn = zeros<long>(1);
  char* narrow = zeros<char>(4);
  take_turns<<<6, 20>>>(turn, narrow + 1);
  EXPECT_EQ(download(turn), 120);
  EXPECT_EQ(download(narrow, 4), (std::vector<char>{0, 120, 0, 0}));
}

// One tile takes a kernel of its own. Many take a pass per digit, each with a look-back.
TEST(Cub, RadixSortsDoubles) {
  for (const int count : {100, 50'001}) {
    std::vector<double> keys;
    for (const int number : scattered(count, 1 << 30)) keys.push_back((number - 5e8) / 3);
    double* unsorted = upload(keys);
    double* sorted = allocate<double>(count);
    std::size_t bytes = 0;
    check(cub::DeviceRadixSort::SortKeys(nullptr, bytes, unsorted, sorted, count));
    check(cub::DeviceRadixSort::SortKeys(allocate<char>(bytes), bytes, unsorted, sorted, count));
    std::sort(keys.begin(), keys.end());
    EXPECT_EQ(download(sorted, count), keys);
  }
}

}  // namespace
}  // namespace hmr::test
