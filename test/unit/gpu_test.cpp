// The parts of the GPU runtime that need no device.
#include <gmock/gmock.h>

#include <cstring>
#include <latch>
#include <map>
#include <random>
#include <set>
#include <string_view>
#include <thread>
#include <vector>

#include "gpu/assemble.hpp"
#include "gpu/assign.hpp"
#include "gpu/gpu_executor.hpp"
#include "gpu/load.hpp"
#include "gpu/shared_plan.hpp"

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

TEST(AssignGpus, AnUnusableOneIsPassedOverAndTheOthersKeepTheirOrdinals) {
  VisibleGpus visible = seeing("host", {"a", "b", "c"});
  visible.gpus[0].why_unusable = "too old";
  const std::vector ranks{visible, seeing("host", {"b", "c"}), visible};
  EXPECT_THAT(assign_gpus(ranks, 0), ElementsAre(GpuShare{1, 350}));
  EXPECT_THAT(assign_gpus(ranks, 1), ElementsAre(GpuShare{1, 700}));
  EXPECT_THAT(assign_gpus(ranks, 2), ElementsAre(GpuShare{1, 350}));
}

// Its work ends when `gate` opens.
struct GatedStream final : Stream {
  GatedStream(const std::latch& gate, std::vector<std::string_view>& copied)
      : gate(gate), copied(copied) {}
  void copy(void* to, const void* from, std::size_t bytes) override {
    std::memcpy(to, from, bytes);
    copied.emplace_back(static_cast<const char*>(from), bytes);
  }
  bool is_idle() override { return gate.try_wait(); }
  // NOLINTBEGIN(readability-named-parameter)
  void wait() override {}
  void copy_from_peer(void*, const void*, int, std::size_t) override {}
  void clear(void*, std::size_t) override {}
  unsigned multiprocessors() override { return 1; }
  std::size_t shared_bytes() override { return 0; }
  unsigned resident_blocks(const void*, BlockShape) override { return 1; }
  void launch(const void*, unsigned, BlockShape, std::span<const void*>) override {}
  void run(const UntypedKernel&) override {}
  // NOLINTEND(readability-named-parameter)

  const std::latch& gate;
  std::vector<std::string_view>& copied;
};

// It has `capacity` bytes, and counts the calls that would stall a real GPU.
struct CountingDriver final : Driver {
  std::byte* allocate(std::size_t bytes) override {
    if (bytes > capacity) return nullptr;
    ++allocations;
    capacity -= bytes;
    return sizes.emplace(new std::byte[bytes], bytes).first->first;
  }
  void free(std::byte* memory) noexcept override {
    capacity += sizes.extract(memory).mapped();
    delete[] memory;
  }
  GpuSurvey survey() override { return {}; }
  std::string survey_key() override { return {}; }
  std::unique_ptr<Stream> make_stream(int /*gpu*/) override {
    ++streams;
    return std::make_unique<GatedStream>(gate, copied);
  }
  std::vector<int> attach(int /*gpu*/, std::span<const int> /*peers*/,
                          std::size_t /*stack_bytes*/) override {
    return {};
  }
  void read(int /*gpu*/, std::span<const HostRead> /*reads*/) override {}
  const void* load_kernel(const char* /*ptx*/, const char* /*name*/) override { return nullptr; }
  std::byte* allocate_pinned(std::size_t bytes) override {
    return pinned.emplace_back(bytes).data();
  }
  void free_pinned(std::byte* /*memory*/) noexcept override {}

  std::size_t capacity = 1 << 20;
  int allocations = 0;
  int streams = 0;
  std::latch gate{kStreamSlots};
  std::map<std::byte*, std::size_t> sizes;
  std::vector<std::vector<std::byte>> pinned;
  std::vector<std::string_view> copied;
};

TEST(MemoryPool, ReusesBlocksAndFreesThemAll) {
  CountingDriver driver;
  auto pool = std::make_shared<MemoryPool>(driver, 0, 1 << 16);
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
    const auto pool = std::make_shared<MemoryPool>(driver, 0, budget);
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

// No stream finishes until every lane has queued work, which one that waited in turn never would.
TEST(GpuExecutor, OneThreadKeepsAllItsStreamsBusy) {
  CountingDriver driver;
  std::set<std::thread::id> threads;
  std::size_t begun = 0;
  std::latch ended(3 * kStreamSlots);
  const auto task = [&](StreamSlot& stream_slot) -> Async<> {
    threads.insert(std::this_thread::get_id());
    if (begun++ < kStreamSlots) driver.gate.count_down();
    co_await stream_slot.drained();
    ended.count_down();
  };
  {
    GpuExecutor gpu_executor(
        {driver, 0, 0, {}, {}, {}, std::make_shared<MemoryPool>(driver, 0, 0)});
    for (int i = 0; i < 3 * kStreamSlots; ++i) gpu_executor.launch(task);
    ended.wait();
  }
  EXPECT_EQ(threads.size(), 1);
  EXPECT_EQ(driver.streams, kStreamSlots);
}

void in_turn(std::size_t count, const std::function<void(std::size_t)>& work) {
  for (std::size_t i = 0; i < count; ++i) work(i);
}

// Each split has one line, which it writes to the start of its scratch buffer.
struct LinesSource final : Source {
  [[nodiscard]] std::vector<SplitRun> runs() const override { return {}; }
  [[nodiscard]] std::uint64_t split_bytes() const override { return 5; }
  [[nodiscard]] std::optional<VerbatimFormat> verbatim_format() const override {
    return VerbatimFormat{0, 5};
  }
  [[nodiscard]] SplitData read(std::uint64_t /*split*/, Buffer& scratch) const override {
    SplitData data;
    data.raw.text = {scratch.chars(), std::string_view("line\n").copy(scratch.chars(), 5), '\n'};
    written.push_back(scratch.chars());
    return data;
  }

  mutable std::vector<const char*> written;
};

TEST(Load, TextGoesUpFromThePinnedMemoryThatItWasReadInto) {
  CountingDriver driver;
  Gpu gpu{driver, 0, 0, {}, {}, in_turn, std::make_shared<MemoryPool>(driver, 0, 1 << 20)};
  StreamSlot stream_slot(gpu);
  const LinesSource source;
  Async<DeviceInput> loading = load_for_typed_kernel(stream_slot, source, {0, 3});
  loading.start();
  ASSERT_TRUE(loading.is_done());  // with no wait for the stream
  EXPECT_EQ(loading.await_resume().records, 3);
  ASSERT_EQ(driver.copied.size(), 1);
  EXPECT_EQ(driver.copied[0].data(), reinterpret_cast<const char*>(driver.pinned[0].data()));
  EXPECT_EQ(driver.copied[0].data(), source.written.front());
  EXPECT_EQ(driver.copied[0].end(), source.written.back() + 5);
}

// The host's last keys start off a word boundary, and the offsets of the next column follow them.
TEST(Assemble, NoStagingWindowSplitsAnOffset) {
  static constexpr std::array kTypes{ColumnType{ElementKind::kSigned, 4, 1},
                                     ColumnType{ElementKind::kChar, 1, ColumnType::kVariable}};
  const auto rows = [](std::size_t count) {
    const Batch batch({kTypes.data(), 2}, count, std::array<std::uint64_t, 2>{0, 1}, false);
    std::fill_n(batch.offsets(1), count, 0);
    batch.offsets(1)[count] = 1;
    std::fill_n(batch.values(0), 4 * count, std::byte{0});
    batch.values(1)[0] = std::byte{0};
    return batch;
  };
  CountingDriver driver;
  driver.gate.count_down(kStreamSlots);
  Gpu gpu{driver,
          0,
          0,
          {},
          {.staging_bytes = 256},
          in_turn,
          std::make_shared<MemoryPool>(driver, 0, 1 << 20)};
  StreamSlot stream_slot(gpu);
  const auto join = [&](std::vector<BatchPart> parts) {
    Async<DeviceBatch> joining = assemble(stream_slot, {kTypes.data(), 2}, std::move(parts));
    for (joining.start(); !joining.is_done();) stream_slot.poll();
    return joining.await_resume();
  };
  const DeviceBatch joined =
      join({rows(2), rows(40), DeviceSlice::all_of(join({rows(33)})), rows(4)});
  std::vector<std::uint64_t> expected(2 + 40 + 1, 1);
  expected[0] = expected[1] = 0;
  expected.back() = 2;
  EXPECT_THAT(std::vector(joined.columns[1].offsets, joined.columns[1].offsets + expected.size()),
              testing::ElementsAreArray(expected));
}

TEST(SharedPlan, ItsPartsAreAlignedAndApartWithinAnyLimit) {
  static constexpr std::array kTypes{ColumnType{ElementKind::kFloat, 4, ColumnType::kVariable},
                                     ColumnType{ElementKind::kFloat, 8, ColumnType::kVariable}};
  std::mt19937 random(1);
  const auto up_to_bits = [&](unsigned bits) {
    const unsigned chosen = random() % (bits + 1);
    return static_cast<std::uint32_t>(random() % (1U << chosen));
  };
  for (int round = 0; round < 5000; ++round) {
    const std::size_t limit = (round % 2 == 0 ? 63 : 226) << 10;
    const KernelCode code{nullptr, {kTypes.data(), 2}, 1, 1 + up_to_bits(14), 0};
    StageArgument stage{.bytes = {}, .sums = up_to_bits(16), .blocks = {}, .block_count = 3};
    for (CapturedBlock& block : stage.blocks) block.bytes = 1 + up_to_bits(17);
    const std::array columns{ColumnShape{{}, up_to_bits(12)}, ColumnShape{{}, up_to_bits(12)}};
    const std::size_t sum_bytes = 4 << random() % 2;
    const SumsPlan sums = plan_sums(limit, stage.sums, sum_bytes, up_to_bits(8));
    const auto [shape, layout, placed] =
        plan_shared_memory(limit, code, sums.needs, stage, columns);

    std::size_t end = code.stage_bytes;
    const auto follows = [&](std::size_t start, std::size_t bytes, std::size_t alignment) {
      return start >= std::exchange(end, start + bytes) && start % alignment == 0;
    };
    for (const auto& [block, start] : std::span(layout.captures).first(layout.capture_count)) {
      ASSERT_TRUE(follows(start, block.bytes, kSharedAlignment));
    }
    const SumsLayout copies = sums.layout_for(shape);
    ASSERT_TRUE(
        follows(layout.block_start, sum_bytes * stage.sums * copies.copies * copies.lanes, 8));
    for (unsigned warp = 0; warp < shape.threads / kWarpLanes; ++warp) {
      const std::size_t start = layout.first_warp_start + warp * layout.warp_bytes;
      ASSERT_TRUE(follows(start, kWarpLanes * layout.lane_bytes, 8));
      for (const InputColumn& column : placed) {
        ASSERT_TRUE(follows(start + column.tile_start, column.tile_bytes, 8));
      }
    }
    ASSERT_LE(copies.run_length * sum_bytes, layout.lane_bytes);
    ASSERT_LE(end, shape.shared_bytes);
    ASSERT_LE(shape.shared_bytes, limit);
  }
}

}  // namespace
}  // namespace hmr::detail
