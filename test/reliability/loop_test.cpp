// A loop resumes only where its rounds would give the same, and takes linear time.
#include <filesystem>
#include <random>

#include "reliability/checkpoint_fixture.hpp"

namespace hmr::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Loops : public Checkpoints {
 protected:
  // The rounds that a job runs. It calls `note_round` in each.
  std::vector<long> rounds_of(int ranks, const std::function<void(const Context&)>& job,
                              Resume resume = Resume::kMatching) {
    rounds_run.clear();
    messages = run(ranks, job, resume);
    return rounds_run;
  }

  void note_round(const Context& cx, long round) {
    if (cx.is_root()) rounds_run.push_back(round);
  }

  auto adding_job(long fails_at = -1, long step = 1) {
    return [=, this](const Context& cx) {
      const Counter calls(cx);
      const auto start =
          cx.range(0, 100).map([calls] HMR_FN(long i) { return ++calls, i; }).cache();
      Dataset<long> numbers = start;
      std::vector<long> sums;
      Loop loop(cx, "rounds");
      loop.keep(numbers, sums).depends_on(step).store_every(2);
      for (const long round : loop.rounds(9)) {
        note_round(cx, round);
        if (round == fails_at) throw Error("cut short");
        const long more = step * cx.read_csv<long>(input).sum();
        const Counter own(cx);
        numbers = numbers.map([=] HMR_FN(long i) { return ++calls, ++own, i + more; }).cache();
        sums.push_back(numbers.sum());
        EXPECT_EQ(own.value(), 100);
      }
      const long more = step * cx.read_csv<long>(input).sum();
      EXPECT_EQ(sums.size(), 9);
      EXPECT_EQ(sums.front(), 4950 + 100 * more);
      EXPECT_EQ(numbers.sum(), 4950 + 900 * more);
      EXPECT_EQ(start.count(), 100);
      EXPECT_EQ(calls.value(), 1000);
    };
  }

  std::vector<long> rounds_run;
  std::string messages;
};

TEST_F(Loops, ARerunChecksTwoRoundsAndGoesOnFromTheLastStoredOne) {
  write_file(input, "3\n");
  EXPECT_THAT(rounds_of(2, adding_job(5)), ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_THAT(rounds_of(3, adding_job(7)), ElementsAre(0, 2, 4, 5, 6, 7));
  EXPECT_THAT(messages, HasSubstr("resumes after 4 rounds"));
  ASSERT_EQ(files_named("round-").size(), 2);
  write_file(files_named("manifest").back(), "damaged");
  EXPECT_THAT(rounds_of(1, adding_job()), ElementsAre(0, 4, 5, 6, 7, 8));
  EXPECT_THAT(rounds_of(2, adding_job()), ElementsAre(0, 8));
  EXPECT_EQ(files_named("round-").size(), 2);

  EXPECT_EQ(rounds_of(2, adding_job(-1, 2)).size(), 9);
  write_file(input, "40\n");
  EXPECT_EQ(rounds_of(2, adding_job()).size(), 9);
  EXPECT_THAT(messages, HasSubstr("is not used: it was made before " + input + " changed"));
}

TEST_F(Loops, AGraphJobResumesOnAnyNumberOfRanks) {
  const auto search = [this](long fails_at, std::uint64_t last_end) {
    return [=, this](const Context& cx) {
      std::vector<Edge> edges{{7, last_end}};
      for (std::uint64_t id = 0; id < 7; ++id) edges.push_back({id, id + 1});
      const Graph graph(cx, cx.parallelize(edges), {.undirected = true});
      VertexMap<long> hops(graph, 99);
      Frontier frontier = Frontier::of(graph, 0);
      vertex_map(frontier, [&](VertexRef source) { hops[source] = 0; });
      Loop loop(cx, "search");
      for (const long round : loop.keep(hops, frontier).rounds(8)) {
        note_round(cx, round);
        if (round == fails_at) throw Error("cut short");
        frontier = edge_map(frontier, hops, hops, [](long from) { return from + 1; }, minimum);
      }
      for (const auto& [id, count] : hops.to_dataset().collect()) {
        EXPECT_EQ(count, last_end == 4 && id > 5 ? std::min(id, 12 - id) : id);
      }
    };
  };
  EXPECT_THAT(rounds_of(2, search(5, 8)), ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_THAT(rounds_of(3, search(-1, 8)), ElementsAre(0, 4, 5, 6, 7)) << messages;
  EXPECT_EQ(rounds_of(1, search(-1, 4)).size(), 8);
}

TEST_F(Loops, ALaterAttemptOrARequestRepeatsNoRound) {
  write_file(input, "3\n");
  const auto attempt = [&](const char* job, int number, long fails_at) {
    const AsAttempt as(job, number);
    return rounds_of(2, adding_job(fails_at));
  };
  attempt("a", 1, 5);
  EXPECT_THAT(attempt("a", 2, 7), ElementsAre(4, 5, 6, 7));
  EXPECT_THAT(attempt("b", 1, 7), ElementsAre(0, 4, 6, 7));
  EXPECT_THAT(rounds_of(1, adding_job(), Resume::kLatest), ElementsAre(6, 7, 8));
}

// The ways in which a round can use a number that HMR does not know of.
enum class Use : std::uint8_t { kCapture, kPlainCapture, kHostCode, kKeptDataset, kPlainDataset };

// Multiplies by each factor in turn.
long product_by_loop(const Context& cx, Use use, const std::vector<long>& factors) {
  long x = 1;
  Dataset<long> kept = cx.range(1, 2);
  Loop loop(cx, "grow");
  loop.keep(x, kept);
  for (const long round : loop.rounds(std::ssize(factors))) {
    const auto marked = [factor = factors[round]] HMR_FN(long v) { return v * factor; };
    const auto plain = [factor = factors[round]](long v) { return v * factor; };
    switch (use) {
      case Use::kCapture: x = cx.range(x, x + 1).map(marked).sum(); break;
      case Use::kPlainCapture: x = cx.range(x, x + 1).map(plain).sum(); break;
      case Use::kHostCode: x *= factors[round]; break;
      case Use::kKeptDataset: kept = kept.map(marked); break;
      case Use::kPlainDataset: kept = kept.map(plain); break;
    }
  }
  return x * kept.checkpoint("after").sum();
}

TEST_F(Loops, AChangeThatOnlyTheRoundsSeeIsFound) {
  for (const Use use :
       {Use::kCapture, Use::kPlainCapture, Use::kHostCode, Use::kKeptDataset, Use::kPlainDataset}) {
    SCOPED_TRACE(static_cast<int>(use));
    std::filesystem::remove_all(checkpoints);
    const auto resumes = [&](int ranks, const std::vector<long>& factors, long product) {
      return run(ranks, [&](const Context& cx) {
               EXPECT_EQ(product_by_loop(cx, use, factors), product);
             }).find("resumes after 4") != std::string::npos;
    };
    EXPECT_FALSE(resumes(1, {2, 2, 2, 2}, 16));
    EXPECT_TRUE(resumes(2, {2, 2, 2, 2}, 16));
    EXPECT_FALSE(resumes(1, {10, 10, 10, 10}, 10000));
    EXPECT_FALSE(resumes(2, {3, 10, 10, 10}, 3000));
    EXPECT_FALSE(resumes(1, {3, 10, 5, 5}, 750));
    EXPECT_TRUE(resumes(3, {3, 10, 5, 5}, 750));
  }
}

TEST_F(Loops, TwoCallsInOneRunEachResumeTheirOwn) {
  const auto job = [](const Context& cx) {
    EXPECT_EQ(product_by_loop(cx, Use::kCapture, {2, 2, 2}), 8);
    EXPECT_EQ(product_by_loop(cx, Use::kCapture, {2, 3, 2}), 12);
  };
  EXPECT_EQ(run(2, job), "");
  for (const Resume resume : {Resume::kMatching, Resume::kLatest}) {
    EXPECT_THAT(run(2, job, resume), testing::ContainsRegex("resumes after 3.*resumes after 3"));
  }
}

TEST_F(Loops, RoundingThatDependsOnTheRanksDoesNotFailTheCheck) {
  const auto job = [&](const Context& cx) {
    const auto terms =
        cx.range(1, 5000).map([](long i) { return 1.0 / static_cast<double>(i); }).cache();
    double scale = 1;
    Loop loop(cx, "rounding");
    loop.keep(scale);
    for (const long round : loop.rounds(5)) {
      note_round(cx, round);
      const double total = terms.map([scale] HMR_FN(double x) { return x * scale; }).sum();
      scale = terms.map([total] HMR_FN(double x) { return x * x / total; }).sum();
    }
  };
  rounds_of(1, job);
  EXPECT_THAT(rounds_of(7, job), ElementsAre(0, 4));
}

TEST_F(Loops, ACheckSkipsTheWritesOfItsRoundsButAFailedOneLosesNone) {
  const auto job = [&](long factor) {
    return [=, this](const Context& cx) {
      long x = 1;
      Loop loop(cx, "writing");
      loop.keep(x);
      for (const long round : loop.rounds(3)) {
        cx.range(x, x + 1).write_lines(folder + "/out-" + std::to_string(round));
        x *= factor;
      }
    };
  };
  run(2, job(2));
  std::filesystem::remove(folder + "/out-0");
  run(2, job(2));
  EXPECT_FALSE(std::filesystem::exists(folder + "/out-0"));
  run(2, job(3));
  EXPECT_EQ(read_file(folder + "/out-0") + read_file(folder + "/out-2"), "1\n9\n");
}

TEST_F(Loops, ABreakThatTheStoredRunDidNotTakeIsAnError) {
  const auto job = [](long limit) {
    return [limit](const Context& cx) {
      long x = 1;
      Loop loop(cx, "until");
      loop.keep(x);
      for ([[maybe_unused]] const long round : loop.rounds(100)) {
        x *= 2;
        if (x >= limit) break;
      }
      EXPECT_EQ(x, limit);
    };
  };
  run(1, job(256));
  EXPECT_THAT(run(2, job(256)), HasSubstr("resumes after 7 rounds"));
  EXPECT_THAT(run(2, job(8)), HasSubstr("has stopped in round 6, while it was checking"));
}

TEST_F(Loops, ASecondJobOnTheSameFolderStoresNothingAndDisturbsNothing) {
  std::function<void(const Context&, bool)> job = [&](const Context& cx, bool is_first) {
    long x = 0;
    Loop loop(cx, "shared");
    loop.keep(x);
    for (const long round : loop.rounds(5)) {
      x += 2;
      if (!is_first || round != 3) continue;
      on_cluster_of(1, {{.checkpoint_dir = checkpoints}},
                    [&](const Context& other) { job(other, false); });
    }
    EXPECT_EQ(x, 10);
  };
  EXPECT_THAT(run(1, [&](const Context& cx) { job(cx, true); }),
              testing::MatchesRegex("[^\n]*another job is using[^\n]*stores nothing\n"));
}

TEST_F(Loops, TheLatestIsKnownByItsManifestAndNotByItsFilesTime) {
  const auto job = [](long start, long expected) {
    return [=](const Context& cx) {
      long x = start;
      Loop loop(cx, "latest");
      loop.keep(x);
      for (const long round : loop.rounds(3)) x += round;
      EXPECT_EQ(x, expected);
    };
  };
  run(1, job(10, 13));
  run(1, job(20, 23));
  std::mt19937 random(1);
  for (int shuffle = 0; shuffle < 6; ++shuffle) {
    for (const auto& manifest : files_named("manifest")) {
      std::filesystem::last_write_time(manifest, std::filesystem::file_time_type::clock::now() -
                                                     std::chrono::seconds(random() % 1000));
    }
    run(1, job(30, 23), Resume::kLatest);
  }
}

TEST_F(Loops, WithoutAFolderNoRoundComputesAllTheEarlierOnesAgain) {
  on_cluster_of(2, {}, [](const Context& cx) {
    const Counter calls(cx);
    Dataset<long> numbers = cx.range(0, 10);
    Loop loop(cx, "linear");
    loop.keep(numbers).store_every(1000);
    for (const long round : loop.rounds(50)) {
      numbers = numbers.map([calls] HMR_FN(long i) { return ++calls, i + 1; });
      if (round % 2 == 0) numbers.count();
      EXPECT_THAT(error_of([&] { loop.keep(numbers); }), HasSubstr("call it before the rounds"));
    }
    EXPECT_EQ(numbers.sum() + numbers.sum(), 2 * (45 + 500));
    // The actions compute 49 of the 50 maps once more, before their results are cached.
    EXPECT_EQ(calls.value(), 500 + 490);
  });
}

TEST_F(Loops, FewerRoundsDoNotResumeWhatTheCountHasChanged) {
  const auto job = [](long count) {
    return [count](const Context& cx) {
      long x = 0;
      Loop loop(cx, "count");
      loop.keep(x);
      for (const long round : loop.rounds(count)) x += round * count;
      EXPECT_EQ(x, count * (count - 1) / 2 * count);
    };
  };
  for (const long count : {10, 9, 12}) run(1, job(count));
}

}  // namespace
}  // namespace hmr::test
