#include <gmock/gmock.h>

#include <random>

#include "report/advice.hpp"
#include "report/progress.hpp"
#include "report/text.hpp"
#include "report/track.hpp"

namespace hmr::detail::report {
namespace {

TEST(Track, KeepsAllBusyTimeInBoundedRoomWithoutOverlaps) {
  std::mt19937 random(1);
  for (const std::size_t most : {32, 1000}) {
    Track track;
    double now = 0;
    double busy = 0;
    for (int task = 0; task < 100'000; ++task) {
      const double length = task % 9973 == 0 ? 500 : static_cast<double>(random() % 8);
      track.add({now, now + length, length, 0, 1}, most);
      ASSERT_LT(track.spans.size(), most);
      busy += length;
      now += length + static_cast<double>(random() % 3);
    }
    EXPECT_GT(track.spans.size(), most / 16);
    Span all{};
    for (const Span& span : track.spans) {
      EXPECT_LE(all.end, span.begin);
      all = {0, span.end, all.busy + span.busy, 0, all.tasks + span.tasks};
    }
    EXPECT_EQ(all.busy, busy);
    EXPECT_EQ(all.tasks, 100'000);
  }
}

TEST(ReportText, StaysText) {
  EXPECT_EQ(as_html("<a b=\"c\" d='e'>&"), "&#60;a b=&#34;c&#34; d=&#39;e&#39;&#62;&#38;");
  EXPECT_EQ(as_json("\"\\\n"), R"("\"\\\\x0a")");
  EXPECT_EQ(printable("é€😀"), "é€😀");
  // An escape, its eight-bit form, an overlong '<', a surrogate, and a character that is cut short.
  EXPECT_EQ(printable("\x1b \xc2\x9b \xc0\xbc \xed\xa0\x80 \xe2\x82"),
            R"(\x1b \xc2\x9b \xc0\xbc \xed\xa0\x80 \xe2\x82)");
  EXPECT_EQ(without_folders("map at /a b/c:d/e.cpp:3, sum (/f/g.cpp:4)"),
            "map at e.cpp:3, sum (g.cpp:4)");
}

TEST(Progress, TellsStageShareRateAndTimeLeft) {
  EXPECT_EQ(describe({"map at /a/b.cpp:3", 1, 2, 1, {8, 2, 800 << 20}, 2}),
            "stage 1/2  25%  100 MiB/s  6 s left  map at b.cpp:3");
  EXPECT_EQ(describe({"sum", 1, 1, 7, {1000, 1, 0}, 4}),
            "round 7  stage 1/1  0%  0.2 tasks/s  1 h 6 min left  sum");
  EXPECT_EQ(describe({"sum", 1, 1, 1, {10, 0, 0}, 4}), "stage 1/1  0%  sum");
  EXPECT_EQ(describe({"epoch", 0, 0, 1, {}, 150}), "for 3 min  epoch");
}

TEST(Advice, FollowsTheNumbers) {
  const auto titles_after = [](const auto& change) {
    Job job{.program = "job", .seconds = 10, .ranks = std::vector(4, Rank{"host", 1, {}, 1 << 30})};
    job.actions = {{"sum", 1, 10}};
    job.phases = {{"map", 1, 10, 1, 40, 0, 0, std::vector(4, RankShare{10})}};
    change(job);
    std::vector<std::string> titles;
    for (const Advice& advice : advise(job)) titles.push_back(advice.title);
    return titles;
  };
  using testing::ElementsAre;
  EXPECT_THAT(titles_after([](Job&) {}), ElementsAre());
  EXPECT_THAT(titles_after([](Job& job) { job.phases[0].ranks = {{2}, {10}, {2}, {2}}; }),
              ElementsAre("One rank holds up the others"));
  EXPECT_THAT(titles_after([](Job& job) {
                job.phases[0].ranks = {{2}, {10}, {2}, {2}};
                job.phases[0].longest_tasks = 9;
              }),
              ElementsAre("One task holds up the others"));
  EXPECT_THAT(titles_after([](Job& job) { job.phases[0].ranks[3].spilled_bytes = 1; }),
              ElementsAre("Records went to disk"));
  EXPECT_THAT(titles_after([](Job& job) { job.seconds = 30; }),
              ElementsAre("Most of the time is outside HMR"));
  const auto with_epochs = [](double busiest) {
    return [=](Job& job) {
      for (Rank& rank : job.ranks)
        rank.record = {.activities = {"epoch"}, .epochs = {{5, 9, 2, 2}}};
      job.ranks[2].record.epochs = {{5, 9, busiest, busiest}};
    };
  };
  EXPECT_THAT(titles_after(with_epochs(8)), ElementsAre("One worker holds up the others"));
  EXPECT_THAT(titles_after(with_epochs(3)), ElementsAre());

  // The same findings count only in an action that is a tenth of the job.
  const auto with_findings = [](double seconds) {
    return [=](Job& job) {
      job.actions = {{"sum", 1, 10 - seconds}, {"count", 1, seconds, {{{}, {}, "no HMR_FN"}}}};
      job.phases.push_back(
          {"route", 1, seconds, 0, 4, 0, 0, std::vector(4, RankShare{seconds, 1})});
      job.findings = {{Finding::Kind::kHotKey, "map_groups", "7", 0.5, 1},
                      {Finding::Kind::kComputedAgain, "lines", "count", 2, 1}};
    };
  };
  EXPECT_THAT(titles_after(with_findings(3)),
              ElementsAre("A hot key", "A dataset is computed more than once",
                          "A lambda is kept off the GPU", "Records went to disk"));
  EXPECT_THAT(titles_after(with_findings(0.9)), ElementsAre());
}

}  // namespace
}  // namespace hmr::detail::report
