#include <gmock/gmock.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <memory>
#include <numeric>
#include <set>
#include <stdexcept>

#include "support/cluster.hpp"

namespace hmr::test {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::MatchesRegex;
using Partitions = std::vector<SourcePartition>;

template <class T>
struct Scripted {
  using Record = T;
  std::function<Partitions()> partitions;
  std::function<void(SourceTask, Emitter<T>&)> read;
};

constexpr long kPerPartition = 1'000'000;

void emit_items(SourceTask task, Emitter<long>& emit) {
  for (std::uint64_t item = task.begin; item < task.end; ++item) {
    emit(static_cast<long>(task.partition * kPerPartition + item));
  }
}

Dataset<long> read_numbers(const Context& cx, const Partitions& partitions,
                           std::function<void(SourceTask, Emitter<long>&)> read = emit_items) {
  return cx.read(Scripted<long>{[=] { return partitions; }, std::move(read)});
}

// The one stage with a lambda. It refuses a negative number.
Dataset<long> doubled(const Dataset<long>& numbers) {
  return numbers.map([] HMR_FN(long number) {
    if (number < 0) fail("negative");
    return 2 * number;
  });
}

std::string this_host() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

TEST(Sources, RecordsComeInTheOrderOfPartitionsAndThenOfTasks) {
  on_clusters([](const Context& cx) {
    const Partitions partitions{{.items = 0, .bytes = 500},
                                {.items = 3001, .bytes = 24'000},
                                {.items = 700, .rank = cx.size() - 1},
                                {.items = 0},
                                {.items = 5, .bytes = 1 << 30},
                                {.items = 2000, .bytes = 1, .host = this_host()},
                                {}};
    std::vector<long> expected;
    for (long partition = 0; partition < std::ssize(partitions); ++partition) {
      for (std::uint64_t item = 0; item < partitions[partition].items; ++item) {
        expected.push_back(partition * kPerPartition + static_cast<long>(item));
      }
    }
    const Dataset<long> numbers = read_numbers(cx, partitions);
    EXPECT_EQ(to_vector(numbers.collect()), expected);
    EXPECT_EQ(to_vector(numbers.take(3)), std::vector(expected.begin(), expected.begin() + 3));
    for (long& number : expected) number *= 2;
    EXPECT_EQ(to_vector(doubled(numbers).collect()), expected);
    EXPECT_EQ(to_vector(doubled(numbers.cache()).collect()), expected);
    EXPECT_TRUE(doubled(read_numbers(cx, {})).collect().empty());
  });
}

TEST(Sources, ATaskMayGiveNothingOrManyBatches) {
  static constexpr long kMany = 140'000;
  on_clusters({}, [](const Context& cx) {
    const auto only_one_gives = [](SourceTask task, Emitter<long>& emit) {
      for (long i = 0; task.partition == 17 && i < kMany; ++i) emit(i);
    };
    const auto numbers = doubled(read_numbers(cx, Partitions(40), only_one_gives)).collect();
    ASSERT_EQ(numbers.size(), kMany);
    for (long i = 0; i < kMany; ++i) ASSERT_EQ(numbers[i], 2 * i);
    EXPECT_TRUE(doubled(read_numbers(cx, Partitions(17), only_one_gives)).collect().empty());
  });
}

TEST(Sources, TasksFollowTheGrainButNeverCutAnItem) {
  on_clusters({.config = {.threads = 2, .split_bytes = 800}}, [](const Context& cx) {
    const auto emit_size = [](SourceTask task, Emitter<long>& emit) {
      emit(static_cast<long>(task.end - task.begin));
    };
    const Partitions partitions{
        {.items = 10, .bytes = 2400}, {.items = 2, .bytes = 1 << 20}, {.items = 200}};
    EXPECT_THAT(to_vector(read_numbers(cx, partitions, emit_size).collect()),
                testing::ElementsAre(4, 3, 3, 1, 1, 100, 100));
  });
}

TEST(Sources, APartitionIsReadWhereItMustBeAndAHostsRanksShareTheirs) {
  on_clusters([](const Context& cx) {
    const auto readers_of = [&](const Partitions& partitions) {
      const auto emit_rank = [&](SourceTask /*task*/, Emitter<long>& emit) { emit(cx.rank()); };
      return to_vector(read_numbers(cx, partitions, emit_rank).collect());
    };
    std::vector<long> ranks(cx.size());
    std::iota(ranks.rbegin(), ranks.rend(), 0);
    Partitions pinned;
    for (const long rank : ranks) pinned.push_back({.rank = rank});
    EXPECT_EQ(readers_of(pinned), ranks);

    const SourcePartition small{.host = this_host()};
    const SourcePartition large{.items = 50, .bytes = 1 << 30, .host = this_host()};
    for (const Partitions& here : {Partitions(cx.size(), small), Partitions{large}}) {
      const std::vector<long> readers = readers_of(here);
      EXPECT_EQ(std::set(readers.begin(), readers.end()).size(), cx.size());
    }
  });
}

// It can only be moved, holds a record of its own, and takes `emit` as flat_map's lambdas do.
struct Letters {
  struct Record {
    std::string text;
    std::vector<std::vector<int>> lists;
  };
  std::unique_ptr<std::string> all;

  [[nodiscard]] Partitions partitions() const { return {{.items = all->size()}}; }
  void read(const SourceTask& task, auto& emit) const {
    for (std::size_t i = task.begin; i < task.end; ++i) {
      emit({all->substr(0, i), std::vector(i, std::vector{static_cast<int>(i)})});
    }
  }
};

TEST(Sources, RecordsMayOwnMemoryAndEachActionListsAnew) {
  on_clusters([](const Context& cx) {
    auto text = std::make_unique<std::string>("abc");
    std::string& all = *text;
    const auto letters = cx.read(Letters{std::move(text)});
    EXPECT_EQ(letters.collect().size(), 3);
    all += "de";
    const auto records = letters.collect();
    ASSERT_EQ(records.size(), 5);
    EXPECT_EQ(records[0].text, "");
    EXPECT_EQ(records[4].text, "abcd");
    EXPECT_EQ(records[2].lists, (std::vector<std::vector<int>>{{2}, {2}}));
  });
}

TEST(Sources, AFailureNamesItsPartitionOnEveryRank) {
  on_clusters([](const Context& cx) {
    const Partitions partitions{{.items = 500}, {.name = "east", .items = 4, .bytes = 32}};
    const auto throwing = [](SourceTask task, Emitter<long>& emit) {
      emit(1);
      if (task.partition == 1) throw std::runtime_error("the shard is gone");
    };
    EXPECT_THAT(error_of([&] { doubled(read_numbers(cx, partitions, throwing)).collect(); }),
                MatchesRegex("the source read at .*sources_test.cpp:[0-9]+: "
                             "partition 1 .east., items 0 to 3: the shard is gone"));

    const auto refused = [](SourceTask task, Emitter<long>& emit) {
      emit(1);
      emit(task.partition == 1 ? -1 : 1);
    };
    EXPECT_THAT(error_of([&] { doubled(read_numbers(cx, partitions, refused)).collect(); }),
                HasSubstr("partition 1 (east), items 0 to 3, record 1: negative"));

    const auto unlisted = [&] {
      if (cx.rank() == cx.size() - 1) throw std::runtime_error("no catalogue");
      return Partitions(1);
    };
    EXPECT_THAT(error_of([&] { cx.read(Scripted<long>{unlisted, emit_items}).collect(); }),
                EndsWith(": rank " + std::to_string(cx.size() - 1) +
                         " cannot list the partitions: no catalogue"));
  });
}

TEST(Sources, ABadDescriptionIsRefusedBeforeAnyTaskIsRead) {
  on_clusters({}, [](const Context& cx) {
    std::atomic<int> reads = 0;
    const auto error_with = [&](const Partitions& partitions) {
      const auto count = [&](SourceTask /*task*/, Emitter<long>& /*emit*/) { ++reads; };
      return error_of([&] { read_numbers(cx, partitions, count).collect(); });
    };
    EXPECT_THAT(error_with({{}, {.name = "far", .rank = cx.size()}}),
                HasSubstr("partition 1 (far) must run on rank " + std::to_string(cx.size())));
    EXPECT_THAT(error_with({{.rank = -1}}), HasSubstr("partition 0 must run on rank -1"));
    EXPECT_THAT(error_with({{.host = "no such"}}), HasSubstr("'no such', but no rank is there"));
    EXPECT_THAT(error_with({{.rank = 0, .host = "no such"}}), HasSubstr("but that rank is on"));
    EXPECT_THAT(error_with({{.bytes = UINT64_MAX}}), HasSubstr("2^63"));
    if (cx.size() > 1) {
      EXPECT_THAT(error_with(Partitions(cx.rank() == 1 ? 2 : 3)),
                  EndsWith("rank 0 describes 3 partitions, but rank 1 describes 2"));
      EXPECT_THAT(error_with({{}, {.name = "mine", .rank = cx.rank()}}),
                  EndsWith("for rank 0 partition 1 is 'mine' with 1 items in 0 bytes on rank 0, "
                           "but for rank 1 it is 'mine' with 1 items in 0 bytes on rank 1"));
    }
    EXPECT_EQ(reads, 0);
  });
}

}  // namespace
}  // namespace hmr::test
