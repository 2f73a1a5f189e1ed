// Datasets over memory that the program has on a GPU.
#include <cuda_runtime_api.h>

#include <vector>

#include "support/devices.hpp"

namespace hmr::test {
namespace {

struct Cell {
  char kind;
  double heat;
  std::array<short, 3> place;
  bool operator==(const Cell&) const = default;
};

// Runs `use` with a copy of the records on the current GPU.
template <class T, class Use>
void with_copy_on_gpu(const std::vector<T>& records, const Use& use) {
  void* copy = nullptr;
  ASSERT_EQ(cudaMalloc(&copy, records.size() * sizeof(T)), cudaSuccess);
  ASSERT_EQ(cudaMemcpy(copy, records.data(), records.size() * sizeof(T), cudaMemcpyHostToDevice),
            cudaSuccess);
  use(static_cast<T*>(copy));
  EXPECT_EQ(cudaFree(copy), cudaSuccess);
}

TEST(DeviceViews, AreReadWhereTheyLieAndAsTheyThenAre) {
  const std::vector<long> threes(20'000, 3);
  const Summary summary = run_job({}, [&](const Context& cx) {
    with_copy_on_gpu(threes, [&](long* numbers) {
      const auto squares =
          cx.view_device(numbers, threes.size()).map([] HMR_FN(long i) { return i * i; });
      EXPECT_EQ(squares.sum(), 180'000);
      ASSERT_EQ(cudaMemset(numbers, 0, 100 * sizeof(long)), cudaSuccess);
      EXPECT_EQ(squares.sum(), 179'100);
    });
  });
  EXPECT_GT(summary["gpu_tasks"], 0);
  EXPECT_LT(summary["host_to_device_bytes"], 1000);
}

TEST(DeviceViews, OfStructsSuitEveryDevice) {
  std::vector<Cell> cells;
  cells.reserve(2000);
  for (short i = 0; i < 2000; ++i) cells.push_back({static_cast<char>(i % 7), 0.5 * i, {1, i, 3}});
  for (const Devices devices : {Devices::kGpu, Devices::kHybrid, Devices::kCpu}) {
    run_job({devices, 2, kTiny}, [&](const Context& cx) {
      with_copy_on_gpu(cells, [&](const Cell* copy) {
        const Dataset<Cell> view = cx.view_device(copy, cells.size());
        EXPECT_EQ(to_vector(view.map([] HMR_FN(const Cell& cell) { return cell; }).collect_local()),
                  cells);
        EXPECT_EQ(to_vector(view.map([](const Cell& cell) { return cell; }).collect_local()),
                  cells);
      });
    });
  }
}

TEST(DeviceViews, LeaveTheCurrentDeviceAloneAndRefuseHostMemory) {
  int gpus = 0;
  ASSERT_EQ(cudaGetDeviceCount(&gpus), cudaSuccess);
  run_job({}, [&](const Context& cx) {
    ASSERT_EQ(cudaSetDevice(gpus - 1), cudaSuccess);
    const std::vector<long> twos(500, 2);
    with_copy_on_gpu(
        twos, [&](const long* copy) { EXPECT_EQ(cx.view_device(copy, twos.size()).sum(), 1000); });
    int current = -1;
    ASSERT_EQ(cudaGetDevice(&current), cudaSuccess);
    EXPECT_EQ(current, gpus - 1);
    EXPECT_THAT(error_of([&] { cx.view_device(twos.data(), twos.size()).sum(); }),
                testing::HasSubstr("view_local"));
    ASSERT_EQ(cudaSetDevice(0), cudaSuccess);
  });
}

}  // namespace
}  // namespace hmr::test
