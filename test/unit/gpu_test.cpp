// The parts of the GPU runtime that need no device.
#include <gmock/gmock.h>

#include <map>

#include "gpu/assign.hpp"
#include "gpu/memory_pool.hpp"

namespace hmr::detail {
namespace {

using testing::ElementsAre;

VisibleGpus seeing(const std::string& host, const std::vector<std::string>& uuids) {
  VisibleGpus visible{host, {}};
  for (const std::string& uuid : uuids) visible.gpus.push_back({"name", uuid, 800});
  return visible;
}

TEST(AssignGpus, RanksThatShareAGpuDivideItsMemory) {
  const std::vector ranks(4, seeing("host", {"a", "b"}));
  for (int rank = 0; rank < 4; ++rank) {
    EXPECT_THAT(assign_gpus(ranks, rank), ElementsAre(GpuShare{rank % 2, 350}));
  }
  const std::vector masked{seeing("host", {"a"}), seeing("host", {"b"}), seeing("host", {"a"})};
  EXPECT_THAT(assign_gpus(masked, 1), ElementsAre(GpuShare{0, 700}));
  EXPECT_THAT(assign_gpus(masked, 2), ElementsAre(GpuShare{0, 350}));
}

TEST(AssignGpus, FewerRanksTakeSeveralEach) {
  const VisibleGpus three = seeing("host", {"a", "b", "c"});
  const std::vector ranks{three, seeing("other", {"a", "b", "c"}), seeing("host", {}), three};
  EXPECT_THAT(assign_gpus(ranks, 0), ElementsAre(GpuShare{0, 700}, GpuShare{2, 700}));
  EXPECT_THAT(assign_gpus(ranks, 1), testing::SizeIs(3));
  EXPECT_THAT(assign_gpus(ranks, 2), testing::IsEmpty());
  EXPECT_THAT(assign_gpus(ranks, 3), ElementsAre(GpuShare{1, 700}));
}

// It has `capacity` bytes, and counts the calls that would stall a real GPU.
struct CountingDriver final : Driver {
  std::byte* allocate(std::size_t bytes) override {
    if (bytes > capacity) return nullptr;
    ++allocations;
    capacity -= bytes;
    return sizes.emplace(new std::byte, bytes).first->first;
  }
  void free(std::byte* memory) noexcept override {
    capacity += sizes.extract(memory).mapped();
    delete memory;
  }
  GpuSurvey survey() override { return {}; }
  std::unique_ptr<Stream> make_stream(int /*gpu*/) override { return nullptr; }
  void attach(int /*gpu*/, std::span<const int> /*peers*/) override {}
  std::byte* allocate_pinned(std::size_t /*bytes*/) override { return nullptr; }
  void free_pinned(std::byte* /*memory*/) noexcept override {}

  std::size_t capacity = 1 << 20;
  int allocations = 0;
  std::map<std::byte*, std::size_t> sizes;
};

TEST(MemoryPool, ReusesBlocksAndFreesThemAll) {
  CountingDriver driver;
  auto pool = std::make_shared<MemoryPool>(driver, 1 << 16);
  for (std::size_t bytes = 8193; bytes <= 9216; ++bytes) pool->allocate(bytes);
  EXPECT_EQ(driver.allocations, 1);
  DeviceMemory last = pool->allocate(1 << 16);
  pool.reset();
  EXPECT_EQ(driver.sizes.size(), 1);
  last.reset();
  EXPECT_TRUE(driver.sizes.empty());
}

// Whether the limit is the budget, or the GPU has less than was thought.
TEST(MemoryPool, EvictsTheLeastRecentlyUsedButNothingInUse) {
  for (const auto& [budget, capacity] : {std::pair(3072, 1 << 20), {1 << 20, 3072}}) {
    CountingDriver driver;
    driver.capacity = capacity;
    const auto pool = std::make_shared<MemoryPool>(driver, budget);
    const DeviceMemory held = pool->allocate(1024);
    const auto in_use = pool->make_resident(held);
    const auto recent = pool->make_resident(pool->allocate(1024));
    const auto stale = pool->make_resident(pool->allocate(1024));
    recent->use();
    const DeviceMemory working = pool->allocate(1000);
    EXPECT_TRUE(stale->is_evicted());
    EXPECT_FALSE(recent->is_evicted());
    EXPECT_THROW(pool->allocate(2048), DoesNotFit);
    EXPECT_EQ(in_use->use(), held);
  }
}

}  // namespace
}  // namespace hmr::detail
