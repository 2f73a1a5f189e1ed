// The example pass of docs/extending.md.
#include <gmock/gmock.h>

#include "plan/passes.hpp"
#include "plan/units.hpp"

namespace hmr::detail::plan {
namespace {

// Sends the shuffle of a small input through the network, since it would not repay the cost of
// setting up shared memory.
void avoid_shared_memory(Stage& stage, const PlanContext& context) {
  if (!stage.shuffle || stage.shuffle->channel != ChannelKind::kAuto) return;
  if (stage.scan.bytes / context.machine.ranks > context.tuning.frame_bytes) return;
  stage.shuffle->channel = ChannelKind::kNetwork;
  stage.note(stage.shuffle->why, "small: the input has only {}", Bytes{stage.scan.bytes});
}

TEST(ANewPass, ChangesASmallStageAndSaysWhy) {
  const auto shuffle_for = [](std::uint64_t bytes) {
    Stage stage{.scan = Scan{.name = "input", .bytes = bytes},
                .shuffle = Shuffle{.channel = ChannelKind::kAuto},
                .wants_reasons = true};
    avoid_shared_memory(stage, {.machine = {.ranks = 2}});
    return stage.shuffle_node();
  };
  EXPECT_EQ(shuffle_for(100).channel, ChannelKind::kNetwork);
  EXPECT_THAT(shuffle_for(100).why, testing::ElementsAre("small: the input has only 100 B"));
  EXPECT_EQ(shuffle_for(1 << 30).channel, ChannelKind::kAuto);
}

}  // namespace
}  // namespace hmr::detail::plan
