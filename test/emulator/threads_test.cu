// Threads together: the order in which they run, the races that it shows, and the ways to meet.
#include <algorithm>
#include <numeric>

#include "support.hpp"

namespace hmr::test {
namespace {

__device__ unsigned global_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void take_tickets(unsigned* next, unsigned* order) {
  order[atomicAdd(next, 1)] = global_index();
}

TEST(Threads, RunInAShuffledOrderAndSoDoBlocks) {
  for (const auto& [blocks, threads] : {std::pair{1, 100}, std::pair{100, 1}}) {
    unsigned* device = allocate<unsigned>(100);
    take_tickets<<<blocks, threads>>>(zeros<unsigned>(1), device);
    std::vector<unsigned> order = download(device, 100);
    EXPECT_FALSE(std::is_sorted(order.begin(), order.end()));
    std::sort(order.begin(), order.end());
    for (unsigned i = 0; i < 100; ++i) ASSERT_EQ(order[i], i);
  }
}

__global__ void count_racily(int* counter) { ++*counter; }

TEST(Threads, LoseAnUpdateThatIsNotAtomic) {
  for (const auto& [blocks, threads] : {std::pair{1, 1024}, std::pair{5000, 1}}) {
    int* counter = zeros<int>(1);
    count_racily<<<blocks, threads>>>(counter);
    EXPECT_LT(download(counter), blocks * threads);
  }
}

__global__ void swap_with_neighbour(bool synchronize, int* wrong) {
  __shared__ volatile unsigned slots[64];
  slots[threadIdx.x] = threadIdx.x;
  if (synchronize) __syncwarp();
  if (slots[threadIdx.x ^ 1] != (threadIdx.x ^ 1)) atomicAdd(wrong, 1);
}

TEST(Threads, OfAWarpAreNotInStep) {
  int* wrong = zeros<int>(1);
  swap_with_neighbour<<<10, 64>>>(true, wrong);
  EXPECT_EQ(download(wrong), 0);
  swap_with_neighbour<<<10, 64>>>(false, wrong);
  EXPECT_GT(download(wrong), 0);
}

__global__ void count_under_lock(int* lock, int* counter) {
  while (atomicCAS(lock, 0, 1) != 0) {
    if (threadIdx.x % 2 == 0) __nanosleep(20);
  }
  __threadfence();
  ++*counter;
  __threadfence();
  atomicExch(lock, 0);
}

__global__ void pass_the_baton(volatile unsigned* baton) {
  while (*baton != blockIdx.x) {
  }
  *baton = blockIdx.x + 1;
}

TEST(Threads, MakeProgressWhileOthersSpin) {
  int* counter = zeros<int>(1);
  count_under_lock<<<6, 96>>>(zeros<int>(1), counter);
  EXPECT_EQ(download(counter), 6 * 96);
  unsigned* baton = zeros<unsigned>(1);
  pass_the_baton<<<100, 1>>>(baton);
  EXPECT_EQ(download(baton), 100U);
}

struct Totals {
  unsigned long long sum;
  long long least;
  double real;
  float narrow;
  int through_shared;
};

__global__ void total_atomically(Totals* totals) {
  __shared__ int in_block;
  if (threadIdx.x == 0) in_block = 0;
  __syncthreads();
  atomicAdd(&totals->sum, 1ULL << 33);
  atomicMin(&totals->least, -1LL * global_index());
  atomicAdd(&totals->real, 0.25);
  atomicAdd_system(&totals->narrow, 0.5F);
  atomicAdd_block(threadIdx.x % 2 == 0 ? &in_block : &totals->through_shared, 1);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(&totals->through_shared, in_block);
}

TEST(Threads, LoseNoAtomicUpdate) {
  Totals* device = zeros<Totals>(1);
  total_atomically<<<10, 100>>>(device);
  const Totals totals = download(device);
  EXPECT_EQ(totals.sum, 1000ULL << 33);
  EXPECT_EQ(totals.least, -999);
  EXPECT_EQ(totals.real, 250);
  EXPECT_EQ(totals.narrow, 500);
  EXPECT_EQ(totals.through_shared, 1000);
}

__global__ void mark_positions(int* visits) {
  const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  atomicAdd(&visits[block * blockDim.x * blockDim.y * blockDim.z + thread], 1);
}

TEST(Threads, CoverThreeDimensions) {
  int* visits = zeros<int>(24 * 105);
  mark_positions<<<dim3(2, 3, 4), dim3(3, 5, 7)>>>(visits);
  EXPECT_EQ(download(visits, 24 * 105), std::vector<int>(24 * 105, 1));
}

// One bit for each that is wrong.
__global__ void check_collectives(unsigned* wrong) {
  const unsigned lane = threadIdx.x % 32;
  const unsigned half = lane < 16 ? 0xffff : 0xffff0000;
  int alike = 0;
  const bool right[] = {
      __shfl_sync(~0U, lane, 3, 8) == lane / 8 * 8 + 3,
      __shfl_up_sync(~0U, lane, 2, 16) == (lane % 16 < 2 ? lane : lane - 2),
      __shfl_down_sync(~0U, lane, 5) == (lane < 27 ? lane + 5 : lane),
      __shfl_xor_sync(half, lane + 0.5, 7) == (lane ^ 7) + 0.5,
      __ballot_sync(half, lane % 2) == (half & 0xaaaaaaaa),
      __all_sync(half, lane < 20) == (lane < 16),
      __any_sync(half, lane == 20) == (lane >= 16),
      __uni_sync(half, lane < 8) == (lane >= 16),
      __match_any_sync(~0U, (lane / 4ULL) << 40) == 0xfU << lane / 4 * 4,
      __match_all_sync(half, lane / 20, &alike) == (lane < 16 ? half : 0) && alike == (lane < 16),
      __reduce_add_sync(~0U, lane) == 496,
      __reduce_min_sync(~0U, 5 - static_cast<int>(lane)) == -26,
      __reduce_max_sync(~0U, 5 - lane) == ~0U,
      __reduce_xor_sync(half, 1U << lane) == half,
      __syncthreads_count(lane < 3) == 6,
      __syncthreads_and(threadIdx.x != 63) == 0,
      __syncthreads_and(threadIdx.x < 64) != 0,
      __syncthreads_or(threadIdx.x == 63) != 0,
  };
  for (unsigned i = 0; i < sizeof right; ++i) atomicOr(wrong, unsigned{!right[i]} << i);
}

TEST(Threads, ShuffleVoteMatchAndReduce) {
  unsigned* wrong = zeros<unsigned>(1);
  check_collectives<<<2, 64>>>(wrong);
  EXPECT_EQ(download(wrong), 0U);
}

__global__ void count_by_groups(int* total, int* groups) {
  if (threadIdx.x % 3 == 0) return;
  const unsigned group = __activemask();
  const int members = __reduce_add_sync(group, 1);
  if (threadIdx.x % 32 != __ffs(group) - 1) return;
  atomicAdd(total, members);
  atomicAdd(groups, 1);
}

TEST(Threads, ConvergeInSomeGroupsButNotInAll) {
  int* total = zeros<int>(1);
  int* groups = zeros<int>(1);
  count_by_groups<<<100, 96>>>(total, groups);
  EXPECT_EQ(download(total), 6400);
  EXPECT_GT(download(groups), 300);
  EXPECT_LT(download(groups), 6400);
}

__global__ void go_on_without_some(unsigned* seen) {
  if (threadIdx.x % 4 == 1 || threadIdx.x >= 64) asm volatile("exit;");
  const unsigned live = __syncthreads_count(1);
  const unsigned voters = __ballot_sync(~0U, 1);
  const unsigned from_the_dead = __shfl_sync(~0U, 7, 1);
  if (threadIdx.x != 0) return;
  seen[0] = live;
  seen[1] = voters;
  seen[2] = from_the_dead;
}

TEST(Threads, ThatExitReleaseTheOthers) {
  unsigned* device = allocate<unsigned>(3);
  go_on_without_some<<<20, 100>>>(device);
  const std::vector<unsigned> seen = download(device, 3);
  EXPECT_EQ(seen[0], 48U);
  EXPECT_EQ(seen[1], 0xddddddddU);
  EXPECT_NE(seen[2], 7U);
}

// The first warp produces and the second consumes, while the third takes no part.
__global__ void hand_over(int* sums) {
  __shared__ int box[32];
  if (threadIdx.x >= 64) return;
  for (int round = 1; round <= 10; ++round) {
    if (threadIdx.x < 32) {
      box[threadIdx.x] = round;
      asm volatile("bar.arrive 1, 64; bar.sync 2, 64;" ::: "memory");
    } else {
      asm volatile("bar.sync 1, 64;" ::: "memory");
      sums[threadIdx.x - 32] += box[63 - threadIdx.x];
      asm volatile("bar.arrive 2, 64;" ::: "memory");
    }
  }
}

TEST(Threads, MeetAtNamedBarriers) {
  int* sums = zeros<int>(32);
  hand_over<<<1, 96>>>(sums);
  EXPECT_EQ(download(sums, 32), std::vector<int>(32, 55));
}

// The sequence by which Thrust's transform loads a tile.
__global__ void reverse_by_bulk_copy(int* values) {
  __shared__ alignas(16) int tile[64];
  __shared__ unsigned long long barrier;
  const auto shared = [](void* p) { return static_cast<unsigned>(__cvta_generic_to_shared(p)); };
  if (threadIdx.x == 0) asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(shared(&barrier)));
  __syncthreads();
  if (threadIdx.x == 0) {
    asm volatile(
        "mbarrier.arrive.expect_tx.shared.b64 _, [%2], 256;"
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 256, "
        "[%2];" ::"r"(shared(tile)),
        "l"(values), "r"(shared(&barrier))
        : "memory");
  }
  asm volatile(
      "{ .reg .pred p; W: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra W; }" ::"r"(
          shared(&barrier))
      : "memory");
  values[threadIdx.x] = tile[63 - threadIdx.x];
}

TEST(Threads, WaitForABulkCopy) {
  std::vector<int> values = scattered(64, 1000);
  int* device = upload(values);
  reverse_by_bulk_copy<<<1, 64>>>(device);
  std::reverse(values.begin(), values.end());
  EXPECT_EQ(download(device, 64), values);
}

}  // namespace
}  // namespace hmr::test
