#include "base/topology.hpp"

#include <gmock/gmock.h>

namespace hmr::detail {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::IsEmpty;

// On a host of two NUMA nodes with four cores each.
Placement on(const std::string& host, const Cpus& cpus) {
  std::vector<Cpus> nodes(2);
  for (const int cpu : cpus) nodes[cpu / 4].push_back(cpu);
  std::erase(nodes, Cpus());
  return {host, cpus, 8, cpus.size(), nodes};
}

Placement unbound(const std::string& host) { return on(host, {0, 1, 2, 3, 4, 5, 6, 7}); }

TEST(Topology, RanksOnOneHostDivideItsCores) {
  const std::vector ranks{unbound("a"), unbound("b"), unbound("a"), unbound("a")};
  EXPECT_THAT(cpu_groups(ranks, 0, {}), ElementsAre(FieldsAre(3, IsEmpty())));
  EXPECT_THAT(cpu_groups(ranks, 2, {}), ElementsAre(FieldsAre(3, IsEmpty())));
  EXPECT_THAT(cpu_groups(ranks, 3, {}), ElementsAre(FieldsAre(2, IsEmpty())));
  EXPECT_THAT(cpu_groups(ranks, 3, 5), ElementsAre(FieldsAre(5, IsEmpty())));
  EXPECT_THAT(cpu_groups(std::vector(9, unbound("a")), 8, {}),
              ElementsAre(FieldsAre(1, IsEmpty())));
}

TEST(Topology, ARankWithItsOwnCoresHasAGroupPerNumaNode) {
  const std::vector ranks{on("a", {1, 2, 3, 4}), on("a", {5, 6})};
  EXPECT_THAT(cpu_groups(ranks, 0, {}),
              ElementsAre(FieldsAre(3, Cpus{1, 2, 3}), FieldsAre(1, Cpus{4})));
  EXPECT_THAT(cpu_groups(ranks, 1, {}), ElementsAre(FieldsAre(2, IsEmpty())));
}

TEST(Topology, ARankIsConfinedOnlyIfCoresAreLeftIdle) {
  EXPECT_EQ(find_confined_rank({unbound("a"), on("b", {0})}), 1);
  EXPECT_EQ(find_confined_rank({on("a", {0}), on("a", {1, 2, 3, 4, 5, 6, 7})}), std::nullopt);
}

}  // namespace
}  // namespace hmr::detail
