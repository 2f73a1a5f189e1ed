#include <gmock/gmock.h>

#include <filesystem>
#include <random>

#include "reliability/checkpoint_fixture.hpp"

namespace hmr::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

struct Job {
  std::string input;
  long factor = 1;
  long expected = 6;
  bool takes_greatest = false;

  void operator()(const Context& cx) const {
    const Counter seen(cx);
    const auto pairs = cx.read_csv<long>(input).cache().map([factor = factor, seen] HMR_FN(long i) {
      ++seen;
      return std::pair(i % 2, i * factor);
    });
    const auto reduced = takes_greatest ? pairs.reduce_by_key(maximum) : pairs.reduce_by_key(plus);
    EXPECT_EQ(reduced.checkpoint("sums").values().checkpoint("values").sum(), expected);
    EXPECT_EQ(seen.value(), 3);
  }
};

TEST_F(Checkpoints, ARerunOnAnyRanksComputesNothing) {
  write_file(input, "1\n2\n3\n");
  EXPECT_EQ(run(2, Job{input}), "");
  EXPECT_TRUE(has_computed());
  for (const int ranks : {1, 2, 7}) {
    EXPECT_EQ(run(ranks, Job{input}), "");
    EXPECT_FALSE(has_computed());
  }
  EXPECT_EQ(run(3, Job{input}, Resume::kNone), "");
  EXPECT_TRUE(has_computed());
  EXPECT_EQ(files_named("part-").size(), 2 * 3);
}

TEST_F(Checkpoints, KeepTheOrderOfRecordsThatWereSpilled) {
  const Pairs pairs = random_pairs(9000, 1000, 0);
  const auto job = [&](const Context& cx) {
    EXPECT_EQ(in_order(cx.parallelize(pairs).sort().checkpoint("sorted")), sorted(pairs));
  };
  for (const int ranks : {3, 1, 2}) EXPECT_EQ(run(ranks, job), "");
  EXPECT_EQ(files_named("manifest").size(), 1);
}

TEST_F(Checkpoints, ThoseOfAnotherJobAreNeverUsedInSilenceAndStay) {
  write_file(input, "1\n2\n3\n");
  run(2, Job{input});
  EXPECT_THAT(run(2, Job{input, 10, 60}),
              HasSubstr("is not used: it was made with other captures or arguments"));
  EXPECT_THAT(run(2, Job{input, 1, 5, true}), HasSubstr("was made by other code"));
  EXPECT_EQ(run(2, Job{input}), "");
  EXPECT_FALSE(has_computed());

  write_file(input, "1\n2\n5\n");
  fs::last_write_time(input, fs::last_write_time(input) + std::chrono::seconds(1));
  EXPECT_THAT(run(2, Job{input, 1, 8}), HasSubstr("is not used"));
  EXPECT_THAT(run(2, Job{input, 7, 8}, Resume::kLatest),
              HasSubstr("as HMR_RESUME asks, though it was made with other captures"));
}

TEST_F(Checkpoints, AVectorIsKnownByItsContent) {
  const auto job = [](long first) {
    return [first](const Context& cx) {
      const auto mine = cx.from_local(cx.is_root() ? std::vector{first, 1L} : std::vector<long>());
      EXPECT_EQ(mine.prefix_sum().checkpoint("sums").sum(), 2 * first + 1);
    };
  };
  run(2, job(1));
  EXPECT_EQ(run(3, job(1)), "");
  EXPECT_THAT(run(3, job(2)), HasSubstr("was made from other input"));
}

// Counts the numbers below each limit, and expects these counts.
auto count_below(const std::vector<long>& limits, const std::vector<long>& counts) {
  return [=](const Context& cx) {
    std::vector<long> found;
    for (const long limit : limits) {
      const auto below = cx.range(0, 100).filter([limit](long i) { return i < limit; });
      const auto negated = below.checkpoint("below").map([] HMR_FN(long i) { return -i; });
      found.push_back(negated.checkpoint("negated").count());
    }
    EXPECT_EQ(found, counts);
  };
}

TEST_F(Checkpoints, AfterAPlainLambdaOnlyARequestOrALaterAttemptUsesOne) {
  EXPECT_EQ(run(2, count_below({30, 70}, {30, 70})), "");
  EXPECT_THAT(run(2, count_below({40, 60}, {40, 60})),
              HasSubstr("has code without HMR_FN, so its inputs cannot be checked"));
  run(1, count_below({1, 2}, {40, 60}), Resume::kLatest);

  // A later attempt is trusted, so another limit shows that it has read the checkpoint.
  const auto attempt = [&](const char* job, int number, const std::vector<long>& limits,
                           const std::vector<long>& counts) {
    const AsAttempt as(job, number);
    run(2, count_below(limits, counts));
  };
  attempt("a", 1, {10}, {10});
  attempt("b", 2, {30}, {30});
  attempt("a", 2, {0}, {10});
  attempt("a", 2, {20}, {20});  // the same attempt runs the program a second time

  attempt("c", 1, {30, 70}, {30, 70});
  attempt("c", 2, {70}, {70});  // it skips what has finished
}

TEST_F(Checkpoints, ARequeueIsALaterAttemptThoughItStartsHmrRetryAnew) {
  const auto attempt = [&](const char* retry, const char* restarts, long limit, long count) {
    const AsAttempt as(retry, 1);
    setenv("SLURM_JOB_ID", "7", 1);
    setenv("SLURM_RESTART_COUNT", restarts, 1);
    run(2, count_below({limit}, {count}));
    unsetenv("SLURM_JOB_ID");
    unsetenv("SLURM_RESTART_COUNT");
  };
  attempt("a", "0", 10, 10);
  attempt("b", "1", 0, 10);
  attempt("c", "1", 20, 20);  // the batch script's next command
}

TEST_F(Checkpoints, WhatFollowsARequestedOneDoesNotPassForTheRealThing) {
  const auto job = [](long factor, long expected, bool doubles) {
    return [=](const Context& cx) {
      Dataset<long> numbers =
          cx.range(1, 2).map([factor] HMR_FN(long i) { return i * factor; }).checkpoint("scaled");
      if (doubles) numbers = numbers.union_with(numbers).checkpoint("doubled");
      EXPECT_EQ(numbers.sum(), expected);
    };
  };
  run(1, job(2, 2, false));
  run(1, job(5, 4, true), Resume::kLatest);
  run(1, job(5, 10, true));
}

template <class T>
auto first_of_column(const std::string& input, T expected) {
  return [=](const Context& cx) {
    EXPECT_EQ(cx.read_csv<T>(input).checkpoint("column").collect()[0], expected);
  };
}

TEST_F(Checkpoints, TypesOfTheSameWidthAreToldApartEvenOnRequest) {
  for (const Resume resume : {Resume::kMatching, Resume::kLatest}) {
    fs::remove_all(checkpoints);
    write_file(input, "7.5\n");
    run(1, first_of_column(input, Decimal<1>::from_units(75)), resume);
    run(1, first_of_column(input, Decimal<3>::from_units(7500)), resume);
    write_file(input, "20240131\n");
    run(1, first_of_column(input, 20240131), resume);
    run(1, first_of_column(input, Date(2024, 1, 31)), resume);
  }
}

TEST_F(Checkpoints, TheLayoutOfABinaryRecordCounts) {
  struct Tight {
    std::uint16_t id;
  };
  struct alignas(4) Padded {
    std::uint16_t id;
  };
  write_file(input, "12345678");
  run(1, [&](const Context& cx) {
    EXPECT_EQ(cx.read_binary<Tight>(input).checkpoint("ids").count(), 4);
  });
  run(1, [&](const Context& cx) {
    EXPECT_EQ(cx.read_binary<Padded>(input).checkpoint("ids").count(), 2);
  });
}

TEST_F(Checkpoints, ACacheBeforeOneCountsOnceThoughItIsComputedAgain) {
  const auto job = [](const Context& cx) {
    const Counter seen(cx);
    const auto numbers = cx.range(0, 9).map([seen] HMR_FN(long i) { return ++seen, i; }).cache();
    EXPECT_EQ(numbers.sort().checkpoint("sorted").sum(), 36);
    EXPECT_EQ(numbers.count(), 9);
    EXPECT_EQ(seen.value(), 9);
  };
  for (const int ranks : {1, 2}) EXPECT_EQ(run(ranks, job), "");
}

TEST_F(Checkpoints, OnlyTheirOwnerCanReadThem) {
  write_file(input, "1\n2\n3\n");
  run(2, Job{input});
  for (const fs::path& file : files_named("")) {
    if (file.parent_path() == checkpoints) continue;
    EXPECT_EQ(fs::status(file).permissions() & (fs::perms::group_all | fs::perms::others_all),
              fs::perms::none)
        << file;
  }
}

// All that a job's answer depends on. Each is 0 or 1.
enum Choice : std::uint8_t {
  kFileContent,
  kHeader,
  kSeparator,
  kColumns,
  kCapture,
  kPlainCapture,
  kVector,
  kSeed,
  kChoices
};

TEST_F(Checkpoints, NoChangeOfOneThingGivesTheOldAnswer) {
  std::array<int, kChoices> chosen{};
  long answer = 0;
  const auto job = [&](bool stores) {
    return [&, stores](const Context& cx) {
      struct Row {
        long wanted;
      };
      CsvOptions options{.separator = ",;"[chosen[kSeparator] * chosen[kHeader]],
                         .header = chosen[kHeader] == 0};
      options.renamed = {{"wanted", chosen[kColumns] == 0 ? "1" : "2"}};
      if (chosen[kHeader] != 0) options.columns = {"1", "2"};
      const Counter bad(cx);
      options.bad_rows = BadRows::skip(bad);
      const auto stored = [&](const Dataset<long>& numbers, const char* name) {
        return stores ? numbers.checkpoint(name) : numbers;
      };
      const auto scale = [factor = chosen[kCapture] + 2] HMR_FN(Row row) {
        return row.wanted * factor;
      };
      const auto shift = [by = chosen[kPlainCapture]](long i) { return i + by; };
      Dataset<long> numbers = stored(cx.read_csv<Row>(input, options).map(scale), "read");
      numbers = numbers.union_with(cx.parallelize(std::vector<long>(50, 1000 + chosen[kVector])));
      numbers = stored(numbers.union_with(cx.range(0, 200).sample(0.5, chosen[kSeed])), "more");
      const long sum = stored(numbers.map(shift), "shifted").sum();
      if (cx.is_root()) answer = sum;
    };
  };
  std::mt19937 random(1);
  for (int step = 0; step < 40; ++step) {
    const auto changed = static_cast<Choice>(step == 0 ? kFileContent : random() % kChoices);
    chosen.at(changed) ^= 1;
    if (changed == kFileContent) {
      write_file(input + ".new",
                 chosen[kFileContent] == 0 ? "1,2\n30,40\n5;6\n" : "1,2\n70,80\n7;8\n");
      fs::rename(input + ".new", input);
    }
    EXPECT_EQ(run(1, job(false)), "");
    const long expected = std::exchange(answer, -1);
    run(1 + step % 2, job(true));
    ASSERT_EQ(answer, expected) << "step " << step << " changed " << int{changed};
  }
}

TEST_F(Checkpoints, AnyDamageIsFoundAndMended) {
  write_file(input, "1\n2\n3\n");
  run(1, Job{input});
  const std::vector<std::function<void(const fs::path&)>> damages{
      [](const fs::path& file) { fs::resize_file(file, fs::file_size(file) - 1); },
      [](const fs::path& file) { write_file(file, ""); },
      [](const fs::path& file) {
        std::string bytes = read_file(file);
        bytes[bytes.size() / 2] ^= 1;
        write_file(file, bytes);
      }};
  for (const auto& damage : damages) {
    for (const char* name : {"manifest", "part-"}) {
      std::ranges::for_each(files_named(name), damage);
      EXPECT_THAT(run(1, Job{input}), HasSubstr("cannot be used"));
      EXPECT_TRUE(has_computed());
      EXPECT_EQ(run(2, Job{input}), "");
    }
  }
}

TEST_F(Checkpoints, ANameCannotLeadOutOfTheFolder) {
  for (const char* name : {"", "..", "a/b", "a\nb"}) {
    EXPECT_THAT(run(1, [&](const Context& cx) { cx.range(0, 1).checkpoint(name).count(); }),
                HasSubstr("the name must have"));
  }
}

struct Sample {
  long id;
  std::string name;
  std::optional<double> ratio;
  std::vector<int> list;

  bool operator==(const Sample&) const = default;
};

// The folders in Inputs are what this job wrote on two ranks, and must never change. With
// WRITE_EXAMPLE=FOLDER it writes a new one.
TEST_F(Checkpoints, FormatOneOpensWhole) {
  std::vector<Sample> samples;
  samples.reserve(200);
  for (int i = 0; i < 200; ++i) {
    samples.push_back({i, "name " + std::to_string(i),
                       i % 2 == 0 ? std::optional(i / 4.0) : std::nullopt,
                       std::vector<int>(i % 4, i)});
  }
  const bool writes_it = std::getenv("WRITE_EXAMPLE") != nullptr;
  const auto job = [&](const Context& cx) {
    const std::vector<Sample> given = writes_it ? samples : std::vector<Sample>();
    Dataset<Sample> kept = cx.parallelize(given).repartition(3).checkpoint("samples");
    EXPECT_EQ(in_order(kept), samples);
    kept = cx.parallelize(given).repartition(2);
    std::string trail;
    Loop loop(cx, "loop");
    loop.keep(kept, trail);
    for (const long round : loop.rounds(2)) trail += writes_it ? std::to_string(round) : "?";
    EXPECT_EQ(trail, "01");
    EXPECT_EQ(in_order(kept), samples);
  };
  if (writes_it) {
    run(2, job);
    fs::copy(checkpoints, std::getenv("WRITE_EXAMPLE"), fs::copy_options::recursive);
    return;
  }
  for (const std::string example : {"format-1", "format-1-optional-keys"}) {
    fs::remove_all(checkpoints);
    fs::create_directories(checkpoints);
    fs::copy(HMR_TEST_INPUTS "/" + example, checkpoints, fs::copy_options::recursive);
    // The copy has lost its times, and the first round may seem the later.
    fs::last_write_time(files_named("manifest")[0],
                        fs::file_time_type::clock::now() + std::chrono::seconds(1));
    EXPECT_THAT(run(3, job, Resume::kLatest), HasSubstr("resumes after 2 rounds"));
  }
}

TEST_F(Checkpoints, IndicesThatAreComputedAgainAgreeWithStoredOnes) {
  const auto job = [](const Context& cx) {
    const auto ids =
        cx.parallelize(random_pairs(4000, 3000, 0)).keys().distinct().cache().zip_with_index();
    EXPECT_EQ(in_order(ids.checkpoint("ids")), in_order(ids));
  };
  for (const int ranks : {2, 3, 1}) EXPECT_EQ(run(ranks, job), "");
}

// The rerun finds `sums` unpartitioned and has other ranks, so it joins by another strategy.
TEST_F(Checkpoints, AJoinThatIsComputedAgainAgreesWithItsStoredResult) {
  const auto job = [](const Context& cx) {
    const auto sums =
        cx.parallelize(random_pairs(300, 3000, 0)).reduce_by_key(plus).checkpoint("sums");
    const auto many = cx.parallelize(random_pairs(3000, 3000, 20));
    const auto with_sums = sums.left_join(many.reduce_by_key(plus));
    EXPECT_EQ(in_order(with_sums.checkpoint("with sums")), in_order(with_sums));
    const auto with_each = sums.join(many);
    EXPECT_EQ(in_order(with_each.checkpoint("with each")), in_order(with_each));
  };
  for (const int ranks : {2, 2, 3, 1}) EXPECT_EQ(run(ranks, job), "");
}

}  // namespace
}  // namespace hmr::test
