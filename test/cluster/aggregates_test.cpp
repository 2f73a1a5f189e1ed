// summarize, join_on, member pointers, like, Regex and TimeZone, against plain loops.
#include <gmock/gmock.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "support/cluster.hpp"
#include "support/draw.hpp"

namespace hmr::test {
namespace {

struct Ticket {
  int desk;
  long minutes;
  std::optional<double> score;
  Decimal<2> fee;
  std::string clerk;

  [[nodiscard]] bool is_long() const { return minutes > 40; }
  [[nodiscard]] std::string greeting() const { return "hello " + clerk; }
  auto operator<=>(const Ticket&) const = default;
};

// Desk 0 has no scores, and desk 99 has one ticket.
std::vector<Ticket> tickets() {
  Random random(20);
  std::vector<Ticket> all{{99, 5, 1.5, 2, "x"}};
  while (all.size() < 1500) {
    const int desk = static_cast<int>(random.below(1 + random.below(12)));
    all.push_back({desk, random.draw<long>(),
                   desk == 0 ? std::nullopt : random.draw<std::optional<double>>(),
                   Decimal<2>::from_units(random.draw<long>()),
                   "the clerk of number " + std::to_string(random.below(30))});
  }
  return all;
}

std::vector<double> sorted_scores(int desk) {
  std::vector<double> scores;
  for (const Ticket& each : tickets()) {
    if (each.desk == desk && each.score) scores.push_back(*each.score);
  }
  std::ranges::sort(scores);
  return scores;
}

double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double stddev_of(const std::vector<double>& values) {
  if (values.size() < 2) return NAN;
  const double mean = mean_of(values);
  double squares = 0;
  for (const double each : values) squares += (each - mean) * (each - mean);
  return std::sqrt(squares / static_cast<double>(values.size() - 1));
}

double quantile_of(const std::vector<double>& sorted, double fraction) {
  if (sorted.empty()) return NAN;
  const double place = fraction * static_cast<double>(sorted.size() - 1);
  return std::lerp(sorted[static_cast<std::size_t>(place)],
                   sorted[static_cast<std::size_t>(std::ceil(place))], place - std::floor(place));
}

auto about(double expected) { return testing::NanSensitiveDoubleNear(expected, 1e-9); }

TEST(Summarize, FixedStatesLeaveOutAbsentValues) {
  on_clusters([](const Context& cx) {
    const auto rows = cx.parallelize(tickets())
                          .key_by(&Ticket::desk)
                          .summarize_by_key(agg::count(), agg::count(&Ticket::score),
                                            agg::sum(&Ticket::fee), agg::mean(&Ticket::score),
                                            agg::stddev(&Ticket::score), agg::min(&Ticket::score),
                                            agg::max(&Ticket::minutes), agg::mean(&Ticket::fee))
                          .collect();
    EXPECT_EQ(rows.size(), 13);
    for (const auto& [desk, summary] : rows) {
      const std::vector<double> scores = sorted_scores(desk);
      long count = 0;
      long longest = -1000;
      Decimal<2> fees;
      for (const Ticket& each : tickets()) {
        if (each.desk != desk) continue;
        ++count;
        fees += each.fee;
        longest = std::max(longest, each.minutes);
      }
      const auto least = scores.empty() ? std::nullopt : std::optional(scores.front());
      EXPECT_THAT(summary, testing::FieldsAre(
                               count, scores.size(), fees, about(mean_of(scores)),
                               about(stddev_of(scores)), least, longest,
                               about(static_cast<double>(fees) / static_cast<double>(count))));
    }
  });
}

TEST(Summarize, QuantilesDistinctCountsAndTheGreatestComeTogether) {
  on_clusters([](const Context& cx) {
    const auto rows =
        cx.parallelize(tickets())
            .key_by(&Ticket::desk)
            .summarize_by_key(agg::median(&Ticket::score), agg::quantile(&Ticket::score, 0.9),
                              agg::count_distinct(&Ticket::score), agg::top(3, &Ticket::score),
                              agg::approx_count_distinct(&Ticket::score))
            .collect();
    EXPECT_EQ(rows.size(), 13);
    for (const auto& [desk, summary] : rows) {
      const std::vector<double> scores = sorted_scores(desk);
      std::vector<double> top(scores.rbegin(), scores.rend());
      top.resize(std::min<std::size_t>(3, top.size()));
      const std::size_t distinct = std::set(scores.begin(), scores.end()).size();
      EXPECT_THAT(summary,
                  testing::FieldsAre(about(quantile_of(scores, 0.5)),
                                     about(quantile_of(scores, 0.9)), distinct, top, distinct));
    }
  });
}

TEST(Summarize, AllRecordsGiveOneTuple) {
  on_clusters([](const Context& cx) {
    const auto [least, top] =
        cx.parallelize(tickets()).summarize(agg::min(&Ticket::clerk), agg::top(1, &Ticket::clerk));
    EXPECT_EQ(least, "the clerk of number 0");
    EXPECT_EQ(top, std::vector<std::string>{"x"});

    // The values are far from zero, where a sum of squares would lose the deviation.
    const auto spread = [&](long count) {
      return cx.range(0, count)
          .map([] HMR_FN(long i) { return 1e12 + static_cast<double>(i % 2); })
          .summarize(agg::mean(), agg::count(), agg::stddev());
    };
    EXPECT_THAT(spread(2000), testing::FieldsAre(1e12 + 0.5, 2000, testing::DoubleNear(0.5, 1e-3)));
    EXPECT_THAT(spread(0), testing::FieldsAre(testing::IsNan(), 0, testing::IsNan()));
    EXPECT_THAT(error_of([&] { std::ignore = cx.range(0, 0).summarize(agg::min()); }),
                testing::HasSubstr("there is no min or max"));
    EXPECT_THAT(error_of([&] { agg::quantile(&Ticket::minutes, 50); }),
                testing::HasSubstr("from 0 to 1"));
  });
}

TEST(Summarize, AnApproximateCountIsWithinThreePercent) {
  on_cluster_of(3, {}, [](const Context& cx) {
    for (const long count : {1000, 1100, 20'000, 50'000, 400'000}) {
      const auto [estimate] = cx.range(0, count).summarize(agg::approx_count_distinct());
      EXPECT_NEAR(static_cast<double>(estimate) / static_cast<double>(count), 1, 0.03) << count;
    }
  });
}

TEST(Reducers, GoFieldByField) {
  struct Load {
    long count;
    std::array<double, 2> weights;
  };
  on_clusters([](const Context& cx) {
    const auto loads = cx.range(0, 100)
                           .map([] HMR_FN(long i) {
                             return std::pair(i % 2, Load{1, {0.5, static_cast<double>(i)}});
                           })
                           .reduce_by_key(hmr::plus)
                           .collect();
    ASSERT_EQ(loads.size(), 2);
    for (const auto& [key, load] : loads) {
      EXPECT_THAT(load, testing::FieldsAre(50, testing::ElementsAre(25, 2450 + 50 * key)));
    }
    const auto pairs = cx.range(0, 100).map([] HMR_FN(long i) { return std::tuple(i % 10, i); });
    EXPECT_EQ(pairs.reduce({}, hmr::plus), std::tuple(450L, 4950L));
    EXPECT_EQ(pairs.reduce({}, hmr::maximum), std::tuple(9L, 99L));
  });
}

TEST(JoinOn, MatchesKeysOfDifferentTypes) {
  struct Desk {
    long number;
    Str room;
  };
  const auto sorted = [](const auto& records) {
    auto all = to_vector(records.collect());
    std::ranges::sort(all);
    return all;
  };
  on_clusters([&](const Context& cx) {
    // Cut to 32 bits, the last number would be 2.
    const auto desks =
        cx.parallelize(std::vector<Desk>{{1, "a"}, {1, "b"}, {99, "c"}, {(1L << 32) + 2, "d"}});
    const auto all = cx.parallelize(tickets()).filter(&Ticket::is_long);
    std::vector<Ticket> matched;
    std::vector<Ticket> unmatched;
    for (const Ticket& each : sorted(all)) (each.desk == 1 ? matched : unmatched).push_back(each);
    ASSERT_GT(matched.size(), 10);

    EXPECT_EQ(sorted(all.semi_join_on(desks, &Ticket::desk, &Desk::number)), matched);
    EXPECT_EQ(sorted(all.anti_join_on(desks, &Ticket::desk, &Desk::number)), unmatched);
    const auto in_room_a = [](const Ticket& each) {
      return std::pair(each.desk, std::string("a"));
    };
    const auto place_of = [](const Desk& each) { return std::pair(each.number, each.room); };
    EXPECT_EQ(sorted(all.semi_join_on(desks, in_room_a, place_of)), matched);
    EXPECT_EQ(all.join_on(desks, &Ticket::desk, &Desk::number).values().map(&Desk::number).sum(),
              2 * matched.size());
    EXPECT_EQ(all.left_join_on(desks, &Ticket::desk, &Desk::number).count(),
              2 * matched.size() + unmatched.size());
  });
}

TEST(JoinOn, AnAbsentKeyMatchesNothing) {
  on_cluster_of(2, {}, [](const Context& cx) {
    const auto some = cx.parallelize(
        std::vector<Ticket>{{1, 0, {}, 0, "a"}, {1, 0, {}, 0, "b"}, {1, 0, 2.5, 0, "c"}});
    EXPECT_EQ(some.left_join_on(some, &Ticket::score, &Ticket::score).count(), 3);
    const auto key = [] HMR_FN(const Ticket& each) { return std::pair(each.desk, each.score); };
    const auto alone = some.anti_join_on(some, key, key).map(&Ticket::greeting).sort().collect();
    EXPECT_EQ(to_vector(alone), (std::vector<std::string>{"hello a", "hello b"}));
  });
}

TEST(MemberPointer, MayBeChosenAtRunTime) {
  struct Box {
    long width, height;
  };
  on_clusters([](const Context& cx) {
    const auto boxes = cx.parallelize(std::vector<Box>{{1, 10}, {2, 20}});
    std::vector<long> sums;
    for (const auto side : {&Box::width, &Box::height}) sums.push_back(boxes.map(side).sum());
    EXPECT_EQ(sums, (std::vector<long>{3, 30}));
  });
}

// Tries every length for each %. The only character of several bytes is é.
bool is_like(std::string_view text, std::string_view pattern) {
  if (pattern.empty()) return text.empty();
  const std::size_t first = text.starts_with("é") ? 2 : 1;
  if (pattern[0] == '%') {
    return is_like(text, pattern.substr(1)) ||
           (!text.empty() && is_like(text.substr(first), pattern));
  }
  if (pattern[0] == '_') return !text.empty() && is_like(text.substr(first), pattern.substr(1));
  return text.starts_with(pattern[0]) && is_like(text.substr(1), pattern.substr(1));
}

TEST(Like, AgreesWithASearchOfAllWays) {
  Random random(7);
  const auto draw = [&](std::uint64_t letters, std::uint64_t longest) {
    std::string text;
    for (auto size = random.below(longest); size != 0; --size) {
      text += std::array{"a", "b", "é", "%", "_", "%"}.at(random.below(letters));
    }
    return text;
  };
  std::vector<std::tuple<std::string, std::string, bool>> cases(4000);
  for (auto& [text, pattern, expected] : cases) {
    text = draw(3, random.below(4) == 0 ? 40 : 6);
    pattern = draw(6, 7);
    expected = is_like(text, pattern);
  }
  EXPECT_GT(std::ranges::count_if(cases, [](const auto& each) { return get<2>(each); }), 400);
  on_cluster_of(1, {}, [&](const Context& cx) {
    const auto wrong = cx.parallelize(cases).filter(
        [] HMR_FN(const auto& each) { return like(get<0>(each), get<1>(each)) != get<2>(each); });
    EXPECT_THAT(to_vector(wrong.collect()), testing::IsEmpty());
  });
  EXPECT_TRUE(like("50%", "__!%", '!'));
  EXPECT_FALSE(like("500", "__!%", '!'));
}

TEST(Regex, IsCapturedAndExtractsGroups) {
  const Regex request(R"((GET|PUT) /(\w+)?)");
  on_clusters([&](const Context& cx) {
    const auto pages =
        cx.parallelize(std::vector<Str>{"a GET /index_of_all_pages b", "POST /x", "PUT /"})
            .filter([request] HMR_FN(Str line) { return request.matches(line); })
            .map([request] HMR_FN(Str line) { return request.extract(line, 2).value_or("none"); });
    EXPECT_EQ(to_strings(pages.collect()),
              (std::vector<std::string>{"index_of_all_pages", "none"}));
  });
  EXPECT_THAT(error_of([] { Regex("(a"); }), testing::HasSubstr("is not valid: missing )"));
  EXPECT_THAT(error_of([&] { std::ignore = request.extract("", 3); }),
              testing::HasSubstr("has no group 3"));
}

TEST(TimeZone, GivesTheLocalCalendarAndClock) {
  using namespace std::chrono;
  const TimeZone berlin("Europe/Berlin");
  const std::vector<sys_seconds> times{
      sys_days(2024y / 3 / 31) + 59min, sys_days(2024y / 3 / 31) + 1h,
      sys_days(1969y / 12 / 31) + 23h, sys_days(1950y / 1 / 1), sys_days(3000y / 7 / 1) + 22h};
  on_clusters([&](const Context& cx) {
    const auto local = cx.parallelize(times).map([berlin] HMR_FN(sys_seconds time) {
      const auto wall = berlin.to_local(time);
      const year_month_day date(floor<days>(wall));
      const hh_mm_ss clock(wall - floor<days>(wall));
      return std::array<long, 4>{static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                                 static_cast<unsigned>(date.day()), clock.hours().count()};
    });
    EXPECT_EQ(to_vector(local.collect()), (std::vector<std::array<long, 4>>{{2024, 3, 31, 1},
                                                                            {2024, 3, 31, 3},
                                                                            {1970, 1, 1, 0},
                                                                            {1950, 1, 1, 1},
                                                                            {3000, 7, 2, 0}}));
  });
  for (const char* name : {"Berlin", "../../etc/passwd", "/etc/localtime", ""}) {
    EXPECT_THAT(error_of([&] { TimeZone{name}; }), testing::HasSubstr("has no zone"));
  }
}

}  // namespace
}  // namespace hmr::test
