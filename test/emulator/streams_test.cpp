// Streams, events and copies: what is deferred, what is ordered, and what is neither.
#include <algorithm>
#include <set>
#include <thread>

#include "support.hpp"

namespace hmr::test {
namespace {

// A kernel that appends a digit to a number.
cudaError_t append(int digit, int* number, cudaStream_t stream) {
  static cudaKernel_t kernel = load_ptx(R"(
.entry k(.param .u32 digit, .param .u64 number) {
  .reg .b32 d, n; .reg .b64 p;
  ld.param.u32 d, [digit]; ld.param.u64 p, [number];
  ld.u32 n, [p]; mad.lo.u32 n, n, 10, d; st.u32 [p], n;
})");
  return launch(kernel, 1, 1, stream, digit, number);
}

cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, flags));
  return stream;
}

cudaEvent_t new_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event));
  return event;
}

int* pinned_int(int value) {
  int* pinned = nullptr;
  check(cudaMallocHost(&pinned, sizeof(int)));
  *pinned = value;
  return pinned;
}

// The numbers that come of running it many times.
template <class Work>
std::set<int> outcomes_of(Work work) {
  std::set<int> outcomes;
  for (int round = 0; round < 200; ++round) {
    int* number = zeros<int>(1);
    work(number);
    check(cudaDeviceSynchronize());
    outcomes.insert(download(number));
  }
  return outcomes;
}

TEST(Streams, RunNothingUntilSomethingWaits) {
  cudaStream_t stream = new_stream();
  int* number = zeros<int>(1);
  int* result = pinned_int(-1);
  ASSERT_CUDA(append(7, number, stream));
  ASSERT_CUDA(cudaMemcpyAsync(result, number, sizeof(int), cudaMemcpyDeviceToHost, stream));
  EXPECT_EQ(*result, -1);
  ASSERT_CUDA(cudaStreamSynchronize(stream));
  EXPECT_EQ(*result, 7);
}

TEST(Streams, RunInEitherOrderUnlessAnEventJoinsThem) {
  cudaStream_t first = new_stream();
  cudaStream_t second = new_stream();
  cudaEvent_t event = new_event();
  for (const bool joined : {false, true}) {
    const std::set<int> outcomes = outcomes_of([&](int* number) {
      check(append(1, number, first));
      check(cudaEventRecord(event, first));
      if (joined) check(cudaStreamWaitEvent(second, event));
      check(append(2, number, second));
    });
    EXPECT_TRUE(outcomes.contains(12));
    EXPECT_EQ(outcomes.contains(21), !joined);
  }
}

TEST(Streams, TheLegacyOneOrdersOnlyThoseThatBlock) {
  cudaStream_t non_blocking = new_stream();
  for (cudaStream_t stream : {new_stream(cudaStreamDefault), cudaStreamPerThread, non_blocking}) {
    const std::set<int> outcomes = outcomes_of([&](int* number) {
      check(append(1, number, stream));
      check(append(2, number, nullptr));
      check(append(3, number, stream));
    });
    EXPECT_EQ(outcomes == std::set{123}, stream != non_blocking);
  }
}

TEST(Streams, QueriesAloneFinishTheWork) {
  cudaStream_t stream = new_stream();
  int refusals = 0;
  const std::set<int> outcomes = outcomes_of([&](int* number) {
    check(append(4, number, stream));
    while (cudaStreamQuery(stream) == cudaErrorNotReady) ++refusals;
    check(cudaGetLastError());
    check(append(5, number, nullptr));
  });
  EXPECT_EQ(outcomes, std::set{45});
  EXPECT_GT(refusals, 0);
}

TEST(Streams, KeepTheirWorkWhenDestroyed) {
  cudaStream_t stream = new_stream();
  int* number = zeros<int>(1);
  ASSERT_CUDA(append(9, number, stream));
  ASSERT_CUDA(cudaStreamDestroy(stream));
  EXPECT_TRUE(gives(cudaStreamQuery(stream), cudaErrorInvalidResourceHandle, {"destroyed"}));
  ASSERT_CUDA(cudaDeviceSynchronize());
  EXPECT_EQ(download(number), 9);
}

TEST(Streams, BelongToOneDevice) {
  cudaStream_t on_first = new_stream();
  ASSERT_CUDA(cudaSetDevice(1));
  EXPECT_TRUE(gives(append(1, zeros<int>(1), on_first), cudaErrorInvalidResourceHandle,
                    {"the stream is on device 0"}));
  EXPECT_TRUE(gives(cudaEventRecord(new_event(), on_first), cudaErrorInvalidResourceHandle));
}

TEST(Streams, EventsAndHostFunctionsTakeTheirTurn) {
  cudaStream_t stream = new_stream();
  cudaEvent_t start = new_event();
  cudaEvent_t end = new_event();
  float ms = 0;
  ASSERT_CUDA(cudaEventQuery(end));
  EXPECT_TRUE(gives(cudaEventElapsedTime(&ms, start, end), cudaErrorInvalidResourceHandle));
  const auto nap = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(2)); };
  ASSERT_CUDA(cudaEventRecord(start, stream));
  ASSERT_CUDA(cudaLaunchHostFunc(stream, nap, nullptr));
  ASSERT_CUDA(cudaEventRecord(end, stream));
  EXPECT_EQ(cudaEventElapsedTime(&ms, start, end), cudaErrorNotReady);
  ASSERT_CUDA(cudaEventSynchronize(end));
  ASSERT_CUDA(cudaEventElapsedTime(&ms, start, end));
  EXPECT_GE(ms, 2);
}

TEST(Streams, ServeSeveralHostThreads) {
  std::vector<int> results(6);
  std::vector<std::thread> feeders;
  feeders.reserve(results.size());
  for (int id = 0; id < 6; ++id) {
    feeders.emplace_back([&results, id] {
      check(cudaSetDevice(id % kDevices));
      cudaStream_t stream = new_stream();
      for (int round = 0; round < 50; ++round) {
        int* number = zeros<int>(1);
        check(append(id, number, stream));
        check(append(1, number, stream));
        while (cudaStreamQuery(stream) == cudaErrorNotReady) std::this_thread::yield();
        results[id] += download(number);
        check(cudaFree(number));
      }
      cudaSetDevice(-1);
    });
  }
  for (std::thread& feeder : feeders) feeder.join();
  EXPECT_EQ(results, (std::vector{50, 550, 1050, 1550, 2050, 2550}));
  int device = -1;
  ASSERT_CUDA(cudaGetDevice(&device));
  EXPECT_EQ(device, 0);
  ASSERT_CUDA(cudaGetLastError());
}

TEST(Copies, ReadPinnedMemoryLateAndPageableMemoryAtOnce) {
  cudaStream_t stream = new_stream();
  int* device = zeros<int>(2);
  int* pinned = pinned_int(1);
  int pageable = 1;
  ASSERT_CUDA(cudaMemcpyAsync(device, pinned, sizeof(int), cudaMemcpyDefault, stream));
  ASSERT_CUDA(cudaMemcpyAsync(device + 1, &pageable, sizeof(int), cudaMemcpyDefault, stream));
  *pinned = pageable = 2;
  std::vector<int> seen(2);
  ASSERT_CUDA(cudaMemcpyAsync(seen.data(), device, 2 * sizeof(int), cudaMemcpyDefault, stream));
  EXPECT_EQ(seen, (std::vector{2, 1}));
}

TEST(Copies, ASynchronousFillIsNotOrderedWithOtherStreams) {
  cudaStream_t stream = new_stream();
  const std::set<int> outcomes = outcomes_of([&](int* number) {
    check(cudaMemset(number, 1, 1));
    check(append(2, number, stream));
  });
  EXPECT_TRUE(outcomes.contains(1));
  EXPECT_TRUE(outcomes.contains(12));
}

TEST(Copies, CrossDevicesWithoutPeerAccess) {
  int* source = upload<int>({5});
  ASSERT_CUDA(cudaSetDevice(1));
  int* target = zeros<int>(1);
  EXPECT_TRUE(gives(cudaMemcpyPeerAsync(target, 0, source, 0, sizeof(int)), cudaErrorInvalidValue,
                    {"should be on device 0"}));
  ASSERT_CUDA(cudaMemcpyPeerAsync(target, 1, source, 0, sizeof(int)));
  EXPECT_EQ(download(target), 5);
}

TEST(Copies, RefuseAWrongKindOrRange) {
  int* device = allocate<int>(2);
  int host[3] = {};
  EXPECT_TRUE(gives(cudaMemcpy(device, host, 8, cudaMemcpyDeviceToHost), cudaErrorInvalidValue,
                    {"from host to device"}));
  EXPECT_TRUE(gives(cudaMemcpy(host, device + 1, 8, cudaMemcpyDeviceToHost), cudaErrorInvalidValue,
                    {"offset 4 of the 8-byte allocation"}));
  EXPECT_TRUE(gives(cudaMemcpy(pinned_int(0), device, 8, cudaMemcpyDefault), cudaErrorInvalidValue,
                    {"4 bytes of pinned host memory"}));
  EXPECT_TRUE(gives(cudaMemsetAsync(device, 0, SIZE_MAX), cudaErrorInvalidValue));
  EXPECT_TRUE(gives(cudaMemset(host, 0, 1), cudaErrorInvalidValue));
  ASSERT_CUDA(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyDefault));
}

TEST(Copies, AreNotNeededForPinnedMemory) {
  int* pinned = pinned_int(3);
  ASSERT_CUDA(append(4, pinned, nullptr));
  ASSERT_CUDA(cudaDeviceSynchronize());
  EXPECT_EQ(*pinned, 34);
  ASSERT_CUDA(cudaFreeHost(pinned));

  int registered = 5;
  ASSERT_CUDA(cudaHostRegister(&registered, sizeof registered, 0));
  EXPECT_TRUE(gives(cudaHostRegister(&registered, 1, 0), cudaErrorHostMemoryAlreadyRegistered));
  EXPECT_TRUE(gives(cudaFreeHost(&registered), cudaErrorInvalidValue));
  ASSERT_CUDA(append(6, &registered, nullptr));
  ASSERT_CUDA(cudaHostUnregister(&registered));
  EXPECT_EQ(registered, 56);
}

}  // namespace
}  // namespace hmr::test
