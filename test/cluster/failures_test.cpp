// Every rank sees the same error, and the job can go on afterwards.
#include <gmock/gmock.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "support/cluster.hpp"

namespace hmr::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

std::string at_line(int line) { return "failures_test.cpp:" + std::to_string(line); }

TEST(Failures, AnExceptionKeepsItsWhat) {
  on_clusters([](const Context& cx) {
    const auto pairs = cx.range(0, 5000).map([&](long i) {
      if (cx.rank() == cx.size() - 1) throw std::out_of_range("boom");
      return std::pair(i, i);
    });
    try {
      pairs.reduce_by_key([](long a, long b) { return a + b; }).count();
      ADD_FAILURE();
    } catch (const Error& error) {
      EXPECT_STREQ(error.what(), "boom");
      EXPECT_THAT(error.where(), HasSubstr(at_line(__LINE__ - 9)));
    }
    EXPECT_EQ(cx.range(0, 10).sum(), 45);
  });
}

TEST(Failures, FailNamesTheLambdaAndTheRecord) {
  on_clusters({{.threads = 2, .split_bytes = 6}}, [](const Context& cx) {
    const SharedFolder folder(cx);
    const std::string path = folder.file("numbers", "1\n\n\n2\n3\nx\n4\n");
    const int line = __LINE__ + 1;
    const auto number = [] HMR_FN(Str text) {
      const auto value = parse<int>(text);
      if (!value) fail("no number");
      return *value;
    };
    const auto fused = cx.read_lines(path).filter([](Str text) { return !text.empty(); });
    const Dataset<Str> once = fused;
    const Dataset<Str> twice = once.filter([](Str text) { return text != "3"; });
    const auto expected = AllOf(HasSubstr(path + ":6: no number"), HasSubstr(at_line(line)));
    EXPECT_THAT(error_of([&] { fused.map(number).sum(); }), expected);
    EXPECT_THAT(error_of([&] { twice.map(number).sum(); }), expected);

    const auto table = cx.read_table<int>(folder.file("table", "a b\n1 2\n\n3 4\n"));
    EXPECT_THAT(
        error_of([&] { table.map([] HMR_FN(Span<int> row) { return row.at(row[0]); }).sum(); }),
        HasSubstr("table:4: at: the index is past the end"));
  });
}

TEST(Failures, TheVocabularyChecksItsBounds) {
  on_clusters({}, [](const Context& cx) {
    const auto error_from = [&](auto f) {
      return error_of([&] { cx.range(3, 4).map(f).count(); });
    };
    EXPECT_THAT(error_from([] HMR_FN(long i) { return Str("ab").substr(i); }),
                HasSubstr("substr: the start is past"));
    EXPECT_THAT(error_from([] HMR_FN(long) { return Text<2>("abc"); }),
                HasSubstr("hmr::Text<N> overflowed"));
    EXPECT_THAT(error_of([&] {
                  cx.range(0, 3).accumulate<int>(2,
                                                 [] HMR_FN(long i, auto& acc) { acc.add(i, 1); });
                }),
                HasSubstr("acc.add: the index is past"));
  });
}

TEST(Failures, TheRestOfTheStageIsCancelled) {
  on_clusters({{.threads = 1, .split_bytes = 8}}, [](const Context& cx) {
    std::atomic<int> started = 0;
    const auto slow = cx.range(0, 100'000).map([&](long i) {
      if (i == 0) fail("at once");
      ++started;
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      return i;
    });
    EXPECT_THAT(error_of([&] { slow.sum(); }), HasSubstr("at once"));
    EXPECT_LT(started, 5000);
  });
}

TEST(Failures, RanksThatDisagreeAreTold) {
  on_clusters({}, [](const Context& cx) {
    if (cx.size() == 1) return;
    const long mine = cx.rank();
    const auto digits = cx.range(0, 10);
    const auto shifted = digits.map([=] HMR_FN(long i) { return i + mine; });
    const std::string error = error_of([&] { shifted.sum(); });
    EXPECT_THAT(error, HasSubstr(at_line(__LINE__ - 1)));
    EXPECT_THAT(error, HasSubstr("ranks 0 and 1 differ in the values captured"));
    EXPECT_THAT(error_of([&] { cx.parallelize(std::vector{mine}).count(); }),
                HasSubstr("the vector given to parallelize"));
    EXPECT_THAT(error_of([&] { cx.range(0, mine).count(); }), HasSubstr("the bounds of a range"));
    const int line = __LINE__;
    const auto count = [&] { digits.count(); };
    const auto sum = [&] { digits.sum(); };
    EXPECT_THAT(cx.is_root() ? error_of(count) : error_of(sum),
                AllOf(HasSubstr(at_line(line + 1)), HasSubstr(at_line(line + 2))));
    EXPECT_EQ(digits.sum(), 45);
  });
}

TEST(Failures, MisuseIsRefused) {
  on_clusters({}, [](const Context& cx) {
    const auto digits = cx.range(0, 10);
    EXPECT_THAT(error_of([&] { digits.map([&](long) { return digits.count(); }).sum(); }),
                HasSubstr("only the thread that made the Context"));
    EXPECT_THAT(error_of([] { Dataset<long>().count(); }),
                HasSubstr("before anything was assigned"));
  });
}

TEST(Failures, ARankThatEndsEarlyDoesNotHangTheOthers) {
  if (is_mpi_job()) GTEST_SKIP() << "it would end the job; mpi/exits.cpp has this case";
  const auto main = [](detail::EnginePtr engine) {
    const Context cx(std::move(engine));
    if (cx.rank() != 1) cx.range(0, 10).count();
  };
  EXPECT_THAT(error_of([&] { detail::run_local_cluster({3}, main); }),
              HasSubstr("rank 1 ended while rank 0 was at count"));
}

TEST(Failures, AStartingValueThatIsNoIdentityIsRefused) {
  on_clusters({}, [](const Context& cx) {
    const auto numbers = cx.range(0, 10);
    EXPECT_THAT(error_of([&] { numbers.reduce(100, plus); }), HasSubstr("any number of times"));
    const auto pairs = numbers.key_by([](long) { return 0; });
    const auto add = [](long sum, long i) { return sum + i; };
    EXPECT_THAT(error_of([&] { pairs.aggregate_by_key(1L, add, plus).count(); }),
                HasSubstr("it must be 0"));
    EXPECT_THAT(error_of([&] { pairs.aggregate_by_key(1L, add, add).count(); }),
                HasSubstr("any number of times"));
    const auto halves = numbers.map([](long i) { return static_cast<double>(i) / 2; });
    EXPECT_THAT(error_of([&] { halves.reduce(0.5, plus); }), HasSubstr("any number of times"));
    EXPECT_EQ(numbers.reduce(100, maximum), 100);
    EXPECT_THAT(error_of([&] { numbers.reduce(1e30, minimum); }), HasSubstr("overflows"));
  });
}

TEST(Failures, AStartingValueOfAnyShapeIsChecked) {
  on_cluster_of(1, {{.devices = Devices::kCpu, .threads = 1}}, [](const Context& cx) {
    using Mean = std::pair<double, long>;
    const auto refused = HasSubstr("any number of times");
    const auto means =
        cx.range(0, 1000).map([](long i) { return Mean(static_cast<double>(i), 1); });
    const auto keyed = means.key_by([](Mean) { return 0; });
    const auto merge = [](Mean a, Mean b) { return Mean(a.first + b.first, a.second + b.second); };
    EXPECT_THAT(error_of([&] { means.reduce({0.5, 0}, plus); }), refused);
    EXPECT_THAT(error_of([&] { means.reduce({0, 1}, merge); }), refused);
    EXPECT_THAT(error_of([&] { keyed.aggregate_by_key(Mean(0, 1), merge, merge).count(); }),
                refused);
    const auto count = [](double sum, Mean) { return sum + 1; };
    EXPECT_THAT(error_of([&] { keyed.aggregate_by_key(0.5, count, std::plus()).count(); }),
                refused);
    EXPECT_EQ(means.reduce({}, merge), Mean(499'500, 1000));

    // This merge would change the empty text, but is never given it.
    const auto append = [](const std::string& all, Mean) { return all.empty() ? "x" : all + ",x"; };
    const auto join = [](const std::string& a, const std::string& b) { return a + "," + b; };
    EXPECT_EQ(keyed.aggregate_by_key(std::string(), append, join).take(1)[0].second.size(), 1999);
  });
}

TEST(Failures, AViewThatIsPickedFromATemporaryResultDoesNotDangle) {
  on_cluster_of(1, {}, [](const Context& cx) {
    const auto first_of = [&](char letter) -> Str {
      const std::string text(100, letter);
      return cx.parallelize(std::vector<Str>{text}).sort().take(1)[0];
    };
    const std::array picked{first_of('a'), first_of('b'), first_of('c')};
    EXPECT_EQ(picked[0], std::string(100, 'a'));
    EXPECT_EQ(picked[1], std::string(100, 'b'));
  });
}

}  // namespace
}  // namespace hmr::test
