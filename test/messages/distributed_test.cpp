#include <gmock/gmock.h>

#include <string>

#include "support/mail.hpp"
#include "support/pairs.hpp"

namespace hmr::test {
namespace {

TEST(Distributed, ContainersHoldWhatAllWorkersHaveSent) {
  on_mail_clusters([](const Context& cx) {
    DistributedMap<std::string, long> greatest(cx, maximum);
    DistributedMap<long, std::string> names(cx);
    DistributedSet<std::pair<int, std::string>> seen(cx);
    DistributedCounter<long> counts(cx);
    cx.epoch(cx.range(0, 3000), [&](Worker& me, long i) {
      greatest.insert(me, std::to_string(i % 3), i);
      names.insert(me, i % 2, "old");
      seen.insert(me, {i % 2, std::to_string(i % 4)});
      counts.add(me, i % 5 == 0 ? 0 : 1);
    });
    cx.epoch(cx.range(0, 1), [&](Worker& me, long) {
      greatest.erase(me, "1");
      names.insert(me, 1, "new");
      seen.erase(me, {1, "3"});
      counts.add(me, 7, -2);
    });
    using testing::Pair;
    using testing::UnorderedElementsAre;
    EXPECT_THAT(to_vector(greatest.to_dataset().collect()),
                UnorderedElementsAre(Pair("0", 2997), Pair("2", 2999)));
    EXPECT_THAT(to_vector(names.to_dataset().collect()),
                UnorderedElementsAre(Pair(0, "old"), Pair(1, "new")));
    EXPECT_THAT(to_vector(seen.to_dataset().collect()),
                UnorderedElementsAre(Pair(0, "0"), Pair(1, "1"), Pair(0, "2")));
    EXPECT_THAT(to_vector(counts.to_dataset().collect()),
                UnorderedElementsAre(Pair(0, 600), Pair(1, 2400), Pair(7, -2)));
    EXPECT_EQ(seen.size(), 3);
  });
}

TEST(Distributed, OnlyAKeysOwnerLooksItUp) {
  on_clusters({}, [](const Context& cx) {
    DistributedSet<long> squares(cx);
    cx.epoch(cx.range(0, 100), [&](Worker& me, long i) { squares.insert(me, i * i); });
    PerWorker<long> found(cx);
    const Mailbox<long> questions(
        cx, [&](Worker& me, long i) { found[me] += squares.contains(me, i) ? 1 : 0; });
    cx.epoch(cx.range(0, 50),
             [&](Worker& me, long i) { questions.send_to_worker(me, me.owner_of(i), i); });
    EXPECT_EQ(sum_of(cx, found), 8);
    EXPECT_THAT(error_of([&] {
                  cx.epoch([&](Worker& me) { found[me] = squares.contains(me, 4) ? 1 : 0; });
                }),
                testing::HasSubstr("belongs to another worker"));
  });
}

}  // namespace
}  // namespace hmr::test
