// Phases and stored datasets on in-process clusters, with forecasts and paces that are made up.
#include "exec/phase.hpp"

#include <gmock/gmock.h>

#include <atomic>
#include <cstring>
#include <numeric>
#include <thread>

#include <hmr/runtime/local_cluster.hpp>

#include "gpu/residency.hpp"

namespace hmr::detail {
namespace {

using testing::Each;
using testing::ElementsAre;

constexpr ColumnType kWordColumn{ElementKind::kUnsigned, sizeof(std::uint64_t), 1};
constexpr Schema kWords{&kWordColumn, 1};
constexpr std::uint64_t kRowsPerPiece = 3;

// Its rows hold their own positions in the dataset, if it is the `index`th piece.
Piece numbered_piece(Order order, std::uint64_t index) {
  std::array<std::uint64_t, kRowsPerPiece> rows{};
  std::iota(rows.begin(), rows.end(), index * kRowsPerPiece);
  const Batch batch(kWords, rows.size(), std::array<std::uint64_t, 1>{}, false);
  std::memcpy(batch.values(0), rows.data(), sizeof(rows));
  return {order, kWords, ManagedBuffer(batch.bytes())};
}

std::uint64_t first_word(const Batch& batch) {
  std::uint64_t word = 0;
  std::memcpy(&word, batch.values(0), sizeof(word));
  return word;
}

// Checks every piece, and returns how many each rank has read.
std::vector<int> pass_over(Engine& engine, const StoredBatches& stored, const Forecast& forecast) {
  std::atomic<int> read = 0;
  const auto check_piece = [&](std::uint64_t split, Slot& slot, Exchange& /*exchange*/) {
    const std::uint64_t row = split * kRowsPerPiece;
    EXPECT_EQ(first_word(stored.read(split, slot.scratch).batch.value_or(Batch())), row);
    EXPECT_EQ(stored.entries()[split].first_row, row);
    EXPECT_EQ(stored.entries().with_row(row + kRowsPerPiece - 1).split, split);
    EXPECT_EQ(stored.holder_of_row(row), engine.rank());
    EXPECT_EQ(stored.holder_of_row(row + kRowsPerPiece - 1), engine.rank());
    ++read;
  };
  run_phase(engine, {.label = {"pass"},
                     .splits = stored.runs(),
                     .run = check_piece,
                     .forecast = forecast,
                     .stored = &stored});
  return all_gather(engine.channel(), read.load());
}

void show_node_speeds(Engine& engine, const std::vector<double>& seconds_per_split) {
  std::vector<NodeEffort> efforts;
  efforts.reserve(seconds_per_split.size());
  for (const double seconds : seconds_per_split) efforts.push_back({{1000 * seconds, 1000}, {}});
  engine.node_speeds().learn(std::vector<NodeDevices>(efforts.size()), efforts, {});
}

TEST(StoredPieces, MoveToFasterRanksAndStayThere) {
  const LocalCluster cluster{3, 1, {.threads = 1}, {.frame_bytes = 100, .credits = 2}};
  run_local_cluster(cluster, [](const EnginePtr& engine) {
    std::vector<Piece> mine;
    for (std::uint64_t i = 0; i < 30; ++i) {
      const std::uint64_t index = 30 * engine->rank() + i;
      mine.push_back(numbered_piece({index, 0}, index));
    }
    const StoredBatches stored(engine->channel(), kWords, std::move(mine),
                               std::make_shared<Residency>());
    const Forecast may_move{.cpu_split = 1, .move = 1e-3};

    show_node_speeds(*engine, {1, 4, 1});
    EXPECT_THAT(pass_over(*engine, stored, {.cpu_split = 1}), Each(30));
    show_node_speeds(*engine, {1, 4, 1});
    EXPECT_THAT(pass_over(*engine, stored, may_move), ElementsAre(40, 10, 40));
    EXPECT_THAT(pass_over(*engine, stored, {}), ElementsAre(40, 10, 40));
    show_node_speeds(*engine, {4, 1, 4});
    EXPECT_THAT(pass_over(*engine, stored, may_move), ElementsAre(15, 60, 15));
  });
}

TEST(StoredPieces, KeepTheirOrderWhenRanksShareASplit) {
  run_local_cluster({2, 1, {.threads = 1}}, [](const EnginePtr& engine) {
    std::vector<Piece> mine;
    for (std::uint64_t index = engine->rank(); index < 12; index += 2) {
      mine.insert(mine.begin(), numbered_piece({index / 4, index % 4}, index));
    }
    const StoredBatches stored(engine->channel(), kWords, std::move(mine),
                               std::make_shared<Residency>());
    EXPECT_EQ(stored.rows(), 12 * kRowsPerPiece);
    EXPECT_THAT(pass_over(*engine, stored, {}), Each(6));
  });
}

TEST(BriefPhase, StartsOnTheCoordinatorAndCallsTheWorkersIfItLasts) {
  run_local_cluster({1, 0, {.threads = 2}}, [](const EnginePtr& engine) {
    const auto coordinator = std::this_thread::get_id();
    std::atomic<int> on_coordinator = 0;
    const auto nap = [&](std::uint64_t /*split*/, Slot& /*slot*/, Exchange& /*exchange*/) {
      EXPECT_TRUE(is_worker_thread());
      EXPECT_FALSE(engine->is_own_thread());
      on_coordinator += std::this_thread::get_id() == coordinator ? 1 : 0;
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    };
    // A coordinator that loses its core may find a phase long before its first task.
    for (int round = 0; round < 1000 && on_coordinator == 0; ++round) {
      const PhaseWork work{
          .label = {"naps"}, .splits = {{{0, 8}}}, .run = nap, .forecast = {.cpu_split = 1e-9}};
      EXPECT_EQ(run_phase(*engine, work).cpu_tasks, 8);
    }
    EXPECT_EQ(on_coordinator, 1);
    EXPECT_TRUE(engine->is_own_thread());
  });
}

}  // namespace
}  // namespace hmr::detail
