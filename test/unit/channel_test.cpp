#include "net/channel.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <thread>

#include "net/collectives.hpp"
#include "net/local_transport.hpp"

namespace hmr::detail {
namespace {

// Notes the size of each bulk frame that is sent.
class Recorder final : public Transport {
 public:
  Recorder(std::unique_ptr<Transport> inner, std::vector<std::size_t>& sizes)
      : inner_(std::move(inner)), sizes_(sizes) {}
  [[nodiscard]] int rank() const override { return inner_->rank(); }
  [[nodiscard]] int size() const override { return inner_->size(); }
  [[nodiscard]] bool is_busy() const override { return false; }
  std::optional<Frame> poll() override { return inner_->poll(); }
  void send(Frame frame) override {
    if (frame.traffic_class == TrafficClass::kBulk) sizes_.push_back(frame.bytes.size());
    inner_->send(std::move(frame));
  }

 private:
  std::unique_ptr<Transport> inner_;
  std::vector<std::size_t>& sizes_;
};

struct Link {
  explicit Link(FlowLimits limits)
      : sender(std::make_unique<Recorder>(std::move(ends[0]), frames), limits),
        receiver(std::move(ends[1]), limits) {}

  void deliver() {
    while (!sender.all_delivered()) {
      sender.poll();
      receiver.poll();
    }
  }

  std::vector<std::unique_ptr<Transport>> ends = make_local_transports(2, 1);
  std::vector<std::size_t> frames;
  Channel sender;
  Channel receiver;
};

TEST(Channel, SendsNoMoreThanItsCreditsToAReceiverThatDoesNotPoll) {
  Link link({.frame_bytes = 100, .credits = 3});
  Port port(link.sender);
  port.send(TrafficClass::kBulk, {1, {}, Buffer::copy_of(std::string(5000, 'x'))});
  for (int i = 0; i < 100; ++i) link.sender.poll();
  EXPECT_EQ(link.frames, std::vector<std::size_t>(3, 100));
  EXPECT_FALSE(link.sender.all_delivered());
}

TEST(Channel, SmallMessagesShareAFrame) {
  Link link({.frame_bytes = 10'000, .credits = 1});
  Port port(link.sender);
  for (int i = 0; i < 50; ++i) port.send(TrafficClass::kBulk, {1, {}, Buffer::copy_of("small")});
  link.deliver();
  EXPECT_EQ(link.frames.size(), 1);
}

TEST(Channel, MessagesArriveWholeAndInOrderAtAnyFrameSize) {
  for (const std::size_t frame_bytes : {1, 39, 40, 41, 4096}) {
    Link link({frame_bytes, 64});
    Port out(link.sender);
    std::mt19937 random(frame_bytes);
    std::vector<std::string> bodies(30);
    for (std::uint64_t i = 0; i < bodies.size(); ++i) {
      bodies[i].resize(i % 3 == 0 ? 0 : random() % 300);
      for (char& byte : bodies[i]) byte = static_cast<char>(random());
      out.send(TrafficClass::kBulk, {1, {i}, Buffer::copy_of(bodies[i])});
    }
    link.deliver();
    Port in(link.receiver);  // opened late, and loses nothing
    for (std::uint64_t i = 0; i < bodies.size(); ++i) {
      const Message message = in.receive().value_or(Message{-1});
      EXPECT_EQ(message.peer, 0);
      EXPECT_EQ(message.words[0], i);
      EXPECT_EQ(message.body.text(), bodies[i]);
    }
    EXPECT_FALSE(in.receive());
    EXPECT_LE(std::ranges::max(link.frames), frame_bytes);
  }
}

TEST(Collectives, AllGatherOnEveryShapeOfTree) {
  for (int ranks = 1; ranks <= 13; ++ranks) {
    std::vector<std::string> expected(ranks);
    for (int rank = 0; rank < ranks; ++rank)
      expected[rank].assign(300L * rank, static_cast<char>('a' + rank));
    std::vector<std::jthread> threads;
    for (auto& transport : make_local_transports(ranks, ranks)) {
      threads.emplace_back([&expected, own = std::move(transport)]() mutable {
        Channel channel(std::move(own), {512, 2});
        for (int round = 0; round < 3; ++round)
          EXPECT_EQ(all_gather(channel, expected[channel.rank()]), expected);
      });
    }
  }
}

}  // namespace
}  // namespace hmr::detail
