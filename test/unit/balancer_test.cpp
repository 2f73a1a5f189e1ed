#include "sched/balancer.hpp"

#include <gmock/gmock.h>

#include <cmath>

namespace hmr::detail {
namespace {

const std::vector<SplitRun> kHalves{{{0, 50}, 0}, {{50, 100}, 1}};
const std::vector<NodeDevices> kTwoCores(2);

// After a pass over kHalves in which the second node was `slowness` times slower.
std::vector<NodeCapacity> after_a_pass(double slowness, const Forecast& forecast) {
  const double first = 100 * forecast.cpu_split / (1 + slowness);
  const std::vector<NodeEffort> efforts{{{first, 50}, {}}, {{first * slowness, 50}, {}}};
  NodeSpeeds node_speeds;
  node_speeds.learn(kTwoCores, efforts, forecast);
  return node_speeds.capacities(kTwoCores, DeviceUse::kCpus, forecast);
}

int passes_until_a_move(double slowness, const Forecast& forecast) {
  Balancer balancer;
  const std::vector<NodeCapacity> nodes = after_a_pass(slowness, forecast);
  int passes = 0;
  while (passes < 1000 && balancer.plan(kHalves, nodes, forecast).empty()) ++passes;
  return passes;
}

TEST(NodeSpeeds, ALongPhaseCountsInFullAndATinyOneHardly) {
  const auto ratio = [](double cpu_split) {
    const std::vector<NodeCapacity> nodes = after_a_pass(4, {.cpu_split = cpu_split});
    return nodes[0].rate / nodes[1].rate;
  };
  EXPECT_NEAR(ratio(0.1), 4, 0.05);
  EXPECT_NEAR(ratio(1e-6), 1, 0.05);
}

TEST(NodeSpeeds, AGpuCountsOnlyWhereItWillWork) {
  const std::vector<NodeDevices> nodes{{2, 1}, {2, 0}};
  const Forecast forecast{.cpu_split = 1, .gpu_split = 0.1};
  NodeSpeeds node_speeds;
  const auto rates = [&](DeviceUse use) {
    const std::vector<NodeCapacity> capacities = node_speeds.capacities(nodes, use, forecast);
    return std::pair(std::lround(capacities[0].rate), std::lround(capacities[1].rate));
  };
  EXPECT_EQ(rates(DeviceUse::kGpus), std::pair(10L, 2L));
  EXPECT_EQ(rates(DeviceUse::kFastest), std::pair(2L, 2L));
  node_speeds.learn(nodes, std::vector<NodeEffort>{{{}, {1, 10}}, {}}, forecast);
  EXPECT_EQ(rates(DeviceUse::kFastest), std::pair(12L, 2L));
  EXPECT_EQ(rates(DeviceUse::kCpus), std::pair(2L, 2L));
  EXPECT_DOUBLE_EQ(node_speeds.gpu_slowness(), 0.1);
}

TEST(Balancer, MovesTheSlowNodesLastSplitsOnce) {
  const Forecast forecast{.cpu_split = 0.1, .move = 1e-3};
  const std::vector<NodeCapacity> nodes = after_a_pass(4, forecast);
  Balancer balancer;
  const std::vector<Move> moves = balancer.plan(kHalves, nodes, forecast);
  ASSERT_EQ(moves.size(), 1);
  EXPECT_EQ(moves[0].splits, (Partition{70, 100}));
  EXPECT_EQ(std::pair(moves[0].from, moves[0].to), std::pair(1, 0));
  const std::vector<SplitRun> moved{{{0, 50}, 0}, {{50, 70}, 1}, {{70, 100}, 0}};
  for (int pass = 0; pass < 100; ++pass) EXPECT_TRUE(balancer.plan(moved, nodes, forecast).empty());
}

TEST(Balancer, WaitsUntilStayingHasCostAsMuchAsMoving) {
  // A pass loses 4.8 s, and 30 splits would move.
  EXPECT_EQ(passes_until_a_move(4, {.cpu_split = 0.1, .move = 1}), 6);
}

TEST(Balancer, LeavesWhatIsForbiddenOrNearlyEven) {
  EXPECT_EQ(passes_until_a_move(4, {.cpu_split = 0.1}), 1000);
  EXPECT_EQ(passes_until_a_move(1.08, {.cpu_split = 0.1, .move = 1e-6}), 1000);
}

}  // namespace
}  // namespace hmr::detail
