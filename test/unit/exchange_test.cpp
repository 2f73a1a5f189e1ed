#include "exchange/exchange.hpp"

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "base/topology.hpp"
#include "exchange/block_store.hpp"
#include "exchange/segment.hpp"
#include "net/collectives.hpp"
#include "net/local_transport.hpp"
#include "support/scratch.hpp"

namespace hmr::detail {
namespace {

namespace fs = std::filesystem;
using test::error_of;
using testing::HasSubstr;
using testing::MatchesRegex;

constexpr std::size_t kLargeBlock = Exchange::kLeastSharedBytes + 5;
constexpr std::array<std::size_t, 5> kParcelSizes{0, 1, kLargeBlock, 100, 0};
constexpr std::size_t kBytesPerBucket = kLargeBlock + 101;

void on_ranks(int ranks, const std::function<void(Channel&)>& body) {
  this_placement();  // touches the environment, so it is read before there are threads
  std::vector<std::jthread> threads;
  for (auto& transport : make_local_transports(ranks, ranks)) {
    threads.emplace_back([&body, own = std::move(transport)]() mutable {
      Channel channel(std::move(own), {64 << 10, 2});
      body(channel);
    });
  }
}

std::string block_text(std::uint64_t sender, std::uint64_t bucket, std::uint64_t part) {
  std::string text(kParcelSizes.at(part), '\0');
  for (std::size_t i = 0; i < text.size(); ++i) {
    text[i] = static_cast<char>(i % 251 + 7 * sender + 31 * bucket + part);
  }
  return text;
}

// A thread for each bucket, of which there is one for each rank.
void send_to_all(Exchange& exchange, const Channel& channel) {
  const auto rank = static_cast<std::uint64_t>(channel.rank());
  std::vector<std::jthread> workers(channel.size());
  for (std::uint64_t bucket = 0; bucket < workers.size(); ++bucket) {
    workers[bucket] = std::jthread([&exchange, rank, bucket] {
      for (std::uint64_t part = 0; part < kParcelSizes.size(); ++part) {
        exchange.send(static_cast<int>(bucket), bucket,
                      {{rank, part}, Buffer::copy_of(block_text(rank, bucket, part))});
      }
    });
  }
}

// The blocks of each bucket, in their order.
using Inbox = std::map<std::uint64_t, std::vector<ShuffleBlock>>;

struct Arrivals {
  void add(std::uint64_t bucket, const ShuffleBlock& block) {
    const std::scoped_lock lock(mutex);
    std::vector<ShuffleBlock>& blocks = inbox[bucket];
    blocks.insert(std::ranges::upper_bound(blocks, block.order, {}, &ShuffleBlock::order), block);
  }

  std::mutex mutex;
  Inbox inbox;
};

struct InboxExchange : Arrivals, Exchange {
  InboxExchange(Channel& channel, std::size_t backlog_limit, const ExchangeOptions& options)
      : Exchange(channel, backlog_limit, options, std::bind_front(&Arrivals::add, this)) {}
};

Inbox finish_exchange(InboxExchange& exchange, Channel& channel) {
  poll_until(channel, [&] {
    exchange.pump();
    return exchange.all_delivered();
  });
  all_gather(channel, true);
  exchange.finish();
  return std::move(exchange.inbox);
}

void expect_all_blocks(const Inbox& inbox, const Channel& channel) {
  ASSERT_EQ(inbox.size(), 1);
  const std::vector<ShuffleBlock>& blocks = inbox.at(channel.rank());
  ASSERT_EQ(blocks.size(), channel.size() * kParcelSizes.size());
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    const Order order{i / kParcelSizes.size(), i % kParcelSizes.size()};
    EXPECT_EQ(blocks[i].order, order);
    EXPECT_TRUE(blocks[i].bytes.text() == block_text(order.split, channel.rank(), order.part));
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(blocks[i].bytes.data()) % Buffer::kAlignment, 0);
  }
}

bool lies_in_a_segment(const Buffer& bytes) {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    const auto address = reinterpret_cast<std::uintptr_t>(bytes.data());
    if (std::stoull(line, nullptr, 16) <= address &&
        address < std::stoull(line.substr(line.find('-') + 1), nullptr, 16)) {
      return line.find("/memfd:hmr-") != std::string::npos;
    }
  }
  return false;
}

// Stands in for a full disk, and for a host that has no memory to share.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit lower{bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &lower);
  }
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit before_{};
};

class Channels : public testing::Test {
 protected:
  void TearDown() override {
    EXPECT_TRUE(fs::is_empty(folder));
    fs::remove_all(folder);
  }

  std::string folder = test::make_folder();
};

TEST_F(Channels, EachDeliversEveryParcelInOrderAndCountsItsOwnWay) {
  using enum ChannelKind;
  for (const int ranks : {1, 2, 5}) {
    on_ranks(ranks, [&](Channel& channel) {
      for (const ChannelKind kind : {kNetwork, kAuto, kSharedMemory, kFiles}) {
        check_exchange_options(channel, {kind, folder});
        auto exchange =
            std::make_unique<InboxExchange>(channel, SIZE_MAX, ExchangeOptions{kind, folder});
        send_to_all(*exchange, channel);
        const Inbox inbox = finish_exchange(*exchange, channel);
        const std::size_t shared = kind == kAuto           ? kLargeBlock
                                   : kind == kSharedMemory ? kBytesPerBucket
                                                           : 0;
        EXPECT_EQ(exchange->sent_bytes(), (ranks - 1) * kBytesPerBucket);
        EXPECT_EQ(exchange->shared_bytes(), (ranks - 1) * shared);
        EXPECT_EQ(exchange->filed_bytes(), kind == kFiles ? ranks * kBytesPerBucket : 0);
        exchange.reset();
        all_gather(channel, true);  // the parcels outlive the exchanges of all ranks
        expect_all_blocks(inbox, channel);
        const std::size_t next = (channel.rank() + 1) % ranks;
        const Buffer& large = inbox.at(channel.rank()).at(next * kParcelSizes.size() + 2).bytes;
        EXPECT_EQ(lies_in_a_segment(large), ranks > 1 && shared != 0);
      }
    });
  }
  EXPECT_THAT(test::read_file("/proc/self/maps"), Not(HasSubstr("memfd:hmr-")));
}

TEST_F(Channels, TwoJobsShareAFolder) {
  const auto job = [&] {
    on_ranks(2, [&](Channel& channel) {
      for (int round = 0; round < 10; ++round) {
        InboxExchange exchange(channel, SIZE_MAX, {ChannelKind::kFiles, folder});
        send_to_all(exchange, channel);
        expect_all_blocks(finish_exchange(exchange, channel), channel);
      }
    });
  };
  const std::jthread other(job);
  job();
}

TEST_F(Channels, WhatLiesOnADeviceGoesByTheNetworkAndCountsAsBacklog) {
  on_ranks(2, [&](Channel& channel) {
    InboxExchange exchange(channel, kLargeBlock / 2, {ChannelKind::kAuto});
    const int other = 1 - channel.rank();
    const Buffer bytes = Buffer::copy_of(std::string(kLargeBlock, 'x'));
    exchange.send(other, other, {{0, 0}, bytes});
    EXPECT_FALSE(exchange.is_congested());
    const std::shared_ptr<std::byte> memory(bytes.data(), [bytes](std::byte*) {});
    exchange.send(other, other, {{0, 1}, Buffer::on_device(memory, bytes.size())});
    EXPECT_TRUE(exchange.is_congested());
    EXPECT_EQ(finish_exchange(exchange, channel).at(channel.rank()).size(), 2);
    EXPECT_EQ(exchange.shared_bytes(), kLargeBlock);
  });
}

TEST_F(Channels, AutoTurnsToTheNetworkWhenSharedMemoryRunsOut) {
  for (const std::size_t blocks_that_fit : {0, 1}) {
    const FileSizeLimit limit(blocks_that_fit * kLargeBlock);
    on_ranks(3, [&](Channel& channel) {
      InboxExchange exchange(channel, SIZE_MAX, {ChannelKind::kAuto});
      send_to_all(exchange, channel);
      expect_all_blocks(finish_exchange(exchange, channel), channel);
      EXPECT_EQ(exchange.shared_bytes() == 0, blocks_that_fit == 0);
    });
  }
}

TEST_F(Channels, ADemandedOneThatRunsOutOfRoomIsAnError) {
  const FileSizeLimit limit(1000);
  on_ranks(2, [&](Channel& channel) {
    const auto error_under = [&](ChannelKind kind) {
      InboxExchange exchange(channel, SIZE_MAX, {kind, folder});
      const Buffer bytes = Buffer::copy_of(std::string(2000, 'x'));
      return error_of([&] { exchange.send(1 - channel.rank(), 0, {{}, bytes}); });
    };
    const std::string rank = "rank " + std::to_string(channel.rank());
    EXPECT_THAT(error_under(ChannelKind::kSharedMemory),
                MatchesRegex(rank + " cannot use shared memory: .* 1000 bytes"));
    EXPECT_THAT(error_under(ChannelKind::kFiles),
                MatchesRegex(".*" + rank + ": cannot write .*/hmr-.*: File too large"));
  });
}

TEST_F(Channels, SharedMemoryIsRefusedWhereThereIsNone) {
  const FileSizeLimit limit(0);
  on_ranks(3, [&](Channel& channel) {
    EXPECT_THAT(error_of([&] { check_exchange_options(channel, {ChannelKind::kSharedMemory}); }),
                HasSubstr("all share memory: rank 1 cannot use shared memory"));
  });
}

TEST_F(Channels, ASegmentOfAnotherContainerIsNotMistakenForAFileOfThisOne) {
  const Segment segment;
  segment.write_at(0, "here");
  BlockStoreId name = segment.name();
  EXPECT_EQ(Segment::map(name).text(), "here");
  ++name[0];
  EXPECT_THAT(error_of([&] { Segment::map(name); }), HasSubstr("belongs to another process"));
}

TEST_F(Channels, AFolderThatIsNotTheSameForAllIsRefusedOnAll) {
  fs::create_directory(folder + "/other");
  test::write_file(folder + "/file", "");
  on_ranks(3, [&](Channel& channel) {
    const auto error_with = [&](const std::string& of_most, const std::string& of_last) {
      const ExchangeOptions exchange_options{ChannelKind::kFiles,
                                             channel.rank() == 2 ? of_last : of_most};
      return error_of([&] { check_exchange_options(channel, exchange_options); });
    };
    const std::string made = folder + "/new/sub";
    EXPECT_EQ(error_with(made, made), "no error");
    EXPECT_THAT(error_with(made, folder + "/absent"),
                MatchesRegex(".*rank 2: cannot write .*/absent/hmr-.*: No such file.*"));
    EXPECT_THAT(error_with(made, folder + "/other"),
                MatchesRegex(".*rank 1: cannot read .*rank2.parcels: No such file.*"));
    EXPECT_THAT(error_with(folder + "/file/x", made), HasSubstr("/file/x: Not a directory"));
    EXPECT_THAT(error_with("", ""), HasSubstr("needs a folder"));
  });
  for (const char* name : {"new/sub", "new", "other", "file"}) fs::remove(fs::path(folder) / name);
}

TEST_F(Channels, AFileThatOneRankCannotReadIsAnErrorOnAll) {
  fs::create_directory(folder + "/other");
  on_ranks(2, [&](Channel& channel) {
    const std::string own = channel.rank() == 0 ? folder + "/other" : folder;
    InboxExchange exchange(channel, SIZE_MAX, {ChannelKind::kFiles, own});
    if (channel.rank() == 0) exchange.send(1, 1, {{}, Buffer::copy_of("lost")});
    EXPECT_THAT(error_of([&] { finish_exchange(exchange, channel); }),
                MatchesRegex(".*rank 1: cannot read .*rank0.parcels: No such file or directory"));
  });
  fs::remove(folder + "/other");
}

TEST_F(Channels, ARanksParcelsLieInOnePrivateFileThatIsCheckedOnReading) {
  const auto block_store = make_file_block_store(0, folder);
  const std::array handles{block_store->put(Buffer::copy_of("one")),
                           block_store->put(Buffer::copy_of("two"))};
  block_store->seal();
  const std::vector<fs::path> files(fs::directory_iterator(folder), {});
  ASSERT_EQ(files.size(), 1);
  EXPECT_EQ(fs::status(files[0]).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(block_store->fetch(0, handles).at(1).text(), "two");

  const auto fetch = [&] { std::ignore = block_store->fetch(0, handles); };
  test::write_file(files[0], "onetwx");
  EXPECT_THAT(error_of(fetch), HasSubstr("is damaged: the 3 bytes from 3 on"));
  test::write_file(files[0], "onet");
  EXPECT_THAT(error_of(fetch), HasSubstr("became shorter"));
}

}  // namespace
}  // namespace hmr::detail
