#include "am/routes.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

namespace hmr::detail {
namespace {

constexpr MailSizes kUsualSizes{.parcel_bytes = 32 << 10, .mailbox_bytes = 32 << 20};

// How often a message from that worker changes rank on its way.
int network_hops(const std::vector<Routes>& all, std::size_t at, std::size_t goal) {
  for (int hops = 0, links = 0; links < 3; ++links) {
    const Routes& routes = all[all[0].rank_of(at)];
    const std::size_t link = routes.link_to(goal);
    EXPECT_LT(link, routes.links());
    at = routes.far_end(link, at - routes.first_here());
    hops += routes.is_here(at) ? 0 : 1;
    if (routes.is_relay(link)) continue;
    EXPECT_EQ(at, goal);
    return hops;
  }
  return 99;
}

TEST(Routes, ReachEveryWorkerInTwoHopsBetweenRanks) {
  for (int ranks = 2; ranks <= 70; ++ranks) {
    for (const std::size_t ranks_per_host : {1, 4, 6}) {
      std::vector<int> threads(ranks, 1);
      for (int rank = 0; rank < ranks; rank += 1 + ranks % 3) threads[rank] = 2;
      std::vector<Routes> all;
      all.reserve(ranks);
      for (int rank = 0; rank < ranks; ++rank) {
        all.emplace_back(threads, ranks_per_host, rank, MailSizes{256, 1});
      }
      ASSERT_FALSE(all[0].is_direct());
      for (std::size_t from = 0; from < all[0].workers(); ++from) {
        for (std::size_t to = 0; to < all[0].workers(); ++to) {
          ASSERT_LE(network_hops(all, from, to), 2) << ranks << " ranks: " << from << ", " << to;
        }
      }
    }
  }
}

TEST(Routes, KeepOpenParcelsBoundedAndLargeAt4096Ranks) {
  for (const int threads : {1, 8, 64}) {
    const Routes routes(std::vector(4096, threads), 8, 1234, kUsualSizes);
    EXPECT_LE(routes.workers_here() * routes.links() * routes.parcel_bytes(),
              kUsualSizes.mailbox_bytes);
    EXPECT_GE(routes.parcel_bytes(), threads == 64 ? 2 << 10 : 8 << 10);
  }
}

TEST(Routes, AreDirectInASmallJob) {
  const Routes routes(std::vector(16, 8), 2, 3, kUsualSizes);
  EXPECT_TRUE(routes.is_direct());
  EXPECT_EQ(routes.parcel_bytes(), kUsualSizes.parcel_bytes);
}

TEST(Routes, StayOnTheHostForTheFirstHopIfARowIsOne) {
  const Routes routes(std::vector(64, 1), 8, 19, {256, 1});
  for (std::size_t to = 0; to < 64; ++to) {
    const std::size_t next = routes.far_end(routes.link_to(to), 0);
    EXPECT_EQ(next, to % 8 == 19 % 8 ? to : 16 + to % 8);
  }
}

}  // namespace
}  // namespace hmr::detail
