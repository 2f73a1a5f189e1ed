// Automatic checkpoints: what a retry skips, and what it must not.
#include <gmock/gmock.h>

#include <atomic>
#include <fstream>
#include <random>

#include "reliability/checkpoint_fixture.hpp"

namespace hmr::test {
namespace {

class Progress : public Checkpoints {
 protected:
  // Saves whatever it can, and returns what the job has printed or thrown.
  std::string attempt(int ranks, const std::function<void(const Context&)>& job,
                      Resume resume = Resume::kMatching) {
    detail::Tuning tuning = kTiny;
    tuning.unsaved_seconds = 0;
    tuning.saving_share = 1e9;
    return run(ranks, job, resume, tuning);
  }
  std::string attempt_of(const std::string& id, int number, int ranks,
                         const std::function<void(const Context&)>& job,
                         Resume resume = Resume::kMatching) {
    const AsAttempt as(id.c_str(), number);
    return attempt(ranks, job, resume);
  }
};

constexpr long kStageKeys = 1000;
std::atomic<long> stages_run = 0;  // by the latest job

// Each stage adds `gain` to every value. The ninth fails in the first attempt of a job.
auto ten_stages(long gain = 1) {
  return [=](const Context& cx) {
    using Entry = std::pair<long, long>;
    if (cx.is_root()) stages_run = 0;
    const Counter seen(cx);
    Dataset<Entry> pairs = cx.range(0, kStageKeys).map([] HMR_FN(long i) { return Entry(i, 0); });
    for (long stage = 1; stage <= 10; ++stage) {
      pairs = pairs
                  .map([=](Entry pair) {
                    if (stage == 9 && std::getenv("HMR_ATTEMPT") == std::string_view("1"))
                      fail("lost");
                    if (pair.first == 0) ++stages_run;
                    return pair;
                  })
                  .map([=] HMR_FN(Entry pair) {
                    ++seen;
                    return Entry(pair.first * 7 % kStageKeys, pair.second + gain);
                  })
                  .reduce_by_key(plus);
    }
    EXPECT_EQ(pairs.values().sum(), 10 * gain * kStageKeys);
    EXPECT_EQ(seen.value(), 10 * kStageKeys);
  };
}

TEST_F(Progress, ARetryOnAnyRanksGoesOnFromTheLastShuffleAndLeavesNothing) {
  for (const int ranks : {1, 2, 7}) {
    const std::string job = "on " + std::to_string(ranks);
    EXPECT_THAT(attempt_of(job, 1, 3, ten_stages()), testing::HasSubstr("lost"));
    EXPECT_LE(files_named("manifest").size(), 2);
    EXPECT_THAT(attempt_of(job, 2, ranks, ten_stages()), testing::HasSubstr("skips the work"));
    EXPECT_EQ(stages_run, 2);
    EXPECT_THAT(files_named(".progress"), testing::IsEmpty());
  }
}

TEST_F(Progress, OtherCapturesAnotherJobDamageOrAWishComputeItAgain) {
  attempt_of("a", 1, 2, ten_stages());
  EXPECT_EQ(attempt_of("a", 2, 2, ten_stages(5)), "");
  attempt_of("b", 1, 2, ten_stages());
  EXPECT_EQ(attempt_of("c", 2, 2, ten_stages()), "");
  attempt_of("d", 1, 2, ten_stages());
  EXPECT_EQ(attempt_of("d", 2, 2, ten_stages(), Resume::kNone), "");
  attempt_of("e", 1, 2, ten_stages());
  for (const auto& part : files_named("part-")) std::fstream(part) << "damage";
  EXPECT_THAT(attempt_of("e", 2, 2, ten_stages()), testing::HasSubstr("is computed again"));
  EXPECT_EQ(stages_run, 10);
}

void end_badly(const Context& cx) {
  cx.range(0, 1).map([](long) -> long { throw Error("lost"); }).sum();
}

TEST_F(Progress, AnActionIsReplayedUnlessItsInputOrOutputHasChanged) {
  const std::string output = folder + "/output";
  const auto job = [&](long sum, bool fails) {
    return [=, this](const Context& cx) {
      const auto sums = cx.read_csv<long>(input)
                            .map([] HMR_FN(long i) { return std::pair(0, i); })
                            .reduce_by_key(plus)
                            .values();
      EXPECT_EQ(sums.sum(), sum);
      sums.write_lines(output);
      if (fails) end_badly(cx);
    };
  };
  write_file(input, "1\n2\n3\n");
  attempt(2, job(6, true));
  attempt(3, job(6, false));
  EXPECT_FALSE(has_computed());

  attempt(2, job(6, true));
  std::filesystem::remove(output);
  attempt(2, job(6, false));
  EXPECT_EQ(read_file(output), "6\n");

  attempt(2, job(6, true));
  write_file(input, "1\n2\n30\n");
  attempt(2, job(33, false));
  EXPECT_EQ(read_file(output), "33\n");
}

TEST_F(Progress, UncheckedCodeIsTrustedOnlyForItsFirstUseWithinOneJob) {
  static long hidden = 0;
  const auto sum_of_hidden = [](const Context& cx) {
    return cx.range(0, 10).map([](long) { return hidden; }).sum();
  };
  const auto job = [&](long sum, bool fails) {
    return [=](const Context& cx) {
      EXPECT_EQ(sum_of_hidden(cx), sum);
      if (fails) end_badly(cx);
    };
  };
  hidden = 1;
  attempt(2, job(10, true));
  hidden = 2;
  attempt(2, job(20, false));
  attempt_of("job", 1, 2, job(20, true));
  hidden = 3;
  attempt_of("job", 2, 2, job(20, false));

  for (const int number : {1, 2}) {
    attempt_of("other", number, 1, [&](const Context& cx) {
      for (hidden = 0; hidden < 3; ++hidden) EXPECT_EQ(sum_of_hidden(cx), 10 * hidden);
      if (number == 1) end_badly(cx);
    });
  }
}

using Keyed = Dataset<std::pair<long, long>>;

Keyed apply_one_of_eight(std::uint64_t choice, const Keyed& pairs, const Keyed& other) {
  using Entry = std::pair<long, long>;
  switch (choice % 8) {
    case 0: return pairs.reduce_by_key(plus);
    case 1:
      return pairs.join(other.reduce_by_key(maximum)).map_values([] HMR_FN(Entry both) {
        return both.first + both.second;
      });
    case 2: return pairs.sort();
    case 3: return pairs.cache();
    case 4:
      return pairs.map_groups(
          [] HMR_FN(long key, auto& values) { return Entry(key, values.size()); });
    case 5: return pairs.union_with(other).distinct();
    case 6:
      return pairs.sort().window(
          2, [] HMR_FN(auto& two) { return Entry(two[0].first, two[1].second); });
    default: return pairs.reduce_by_key(plus).cache();
  }
}

// Returns what the actions and a counter of a random job give. With an even seed, the job fails
// within an action, once unchecked lambdas have taken `fuse` down to 0. With an odd one, all its
// code is checked, and it fails between actions.
std::vector<long> random_job(const Context& cx, unsigned seed, std::atomic<long>& fuse) {
  using Entry = std::pair<long, long>;
  std::mt19937_64 random(seed);
  const Counter seen(cx);
  std::vector<long> results;
  std::vector<Keyed> made{cx.range(0, 300).map([] HMR_FN(long i) { return Entry(i % 97, i); })};
  for (long step = 0; step < 10; ++step) {
    Keyed pairs = random() % 3 != 0 ? made.back() : made[random() % made.size()];
    const Keyed other = made[random() % made.size()];
    if (seed % 2 != 0 && cx.broadcast(cx.is_root() && --fuse == 0)) end_badly(cx);
    if (seed % 2 == 0 && random() % 2 == 0) {
      pairs = pairs.map([&](Entry pair) {
        if (--fuse == 0) fail("lost");
        return pair;
      });
    }
    pairs = pairs.map([=] HMR_FN(Entry pair) {
      ++seen;
      return Entry((pair.first * 7 + step) % 89, (pair.second + step) % 1000);
    });
    made.push_back(apply_one_of_eight(random(), pairs, other));
    if (random() % 3 != 0 && step != 9) continue;
    results.push_back(made.back().values().sum());
    results.push_back(seen.value());
  }
  return results;
}

TEST_F(Progress, ARandomJobThatFailsTwiceGivesTheResultsAndCountsOfOneThatDoesNot) {
  for (unsigned seed = 0; seed < 24; ++seed) {
    std::atomic<long> fuse = 0;
    std::vector<long> results;
    const auto job = [&](const Context& cx) {
      std::vector<long> own = random_job(cx, seed, fuse);
      if (cx.is_root()) results = std::move(own);
    };
    run(1, job);
    const std::vector<long> wanted = std::exchange(results, {});
    const long chances = 1 - fuse;
    std::mt19937 random(seed);
    for (int number = 1; number <= 3 && results.empty(); ++number) {
      fuse = number == 3 ? 0 : static_cast<long>(random() % chances);
      attempt_of(std::to_string(seed), number, static_cast<int>(1 + random() % 3), job);
    }
    EXPECT_EQ(results, wanted) << "seed " << seed;
    EXPECT_THAT(wanted, testing::Not(testing::IsEmpty()));
  }
}

TEST_F(Progress, AViewIsReadAgainAndAShortJobSavesNothing) {
  for (const long number : {1, 2}) {
    attempt(1, [&](const Context& cx) {
      EXPECT_EQ(cx.view_local(std::span(&number, 1)).sum(), number);
      end_badly(cx);
    });
  }
  detail::Tuning patient = kTiny;
  patient.unsaved_seconds = 1e6;
  std::filesystem::remove_all(checkpoints);
  std::filesystem::create_directories(checkpoints);
  const AsAttempt first("job", 1);
  run(2, ten_stages(), Resume::kMatching, patient);
  EXPECT_THAT(files_named(".progress"), testing::IsEmpty());
}

}  // namespace
}  // namespace hmr::test
