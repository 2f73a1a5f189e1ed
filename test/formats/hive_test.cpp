// Folders such as year=2024/, read and written.
#include <sys/resource.h>

#include <algorithm>
#include <filesystem>

#include "formats/reading.hpp"

namespace hmr::test {
namespace {

struct Visit {
  long id;
  std::optional<std::string> city;
  int year;

  auto operator<=>(const Visit&) const = default;
};

std::vector<Visit> in_order(const Dataset<Visit>& visits) {
  std::vector<Visit> all = visits.collect();
  std::ranges::sort(all);
  return all;
}

std::vector<std::string> names_in(const std::string& folder) {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder))
    names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

TEST(Hive, EveryValueStaysAValue) {
  std::vector<Visit> visits{{0, std::nullopt, 2023}};
  for (const char* city : {"../x", "a/b=c", "100%", "%41", "é ü", ".", "..", "", "*", "_a", "a\nb",
                           "007", "NULL", "__HIVE_DEFAULT_PARTITION__"}) {
    visits.push_back({std::ssize(visits), city, 2023 + static_cast<int>(visits.size() % 2)});
  }
  on_clusters_with_folder([&](const Context& cx, const SharedFolder& folder) {
    const auto records = cx.parallelize(visits);
    records.write_csv(folder.path("csv/"), {.partition_by = {"year", "city"}});
    records.write_jsonl(folder.path("jsonl/"), {.partition_by = {"city"}});
    EXPECT_EQ(in_order(cx.read_csv<Visit>(folder.path("csv"))), visits);
    EXPECT_EQ(in_order(cx.read_jsonl<Visit>(folder.path("jsonl/"))), visits);
    EXPECT_THAT(names_in(folder.path()), testing::ElementsAre("csv", "jsonl"));
    EXPECT_THAT(names_in(folder.path("jsonl")),
                testing::IsSupersetOf({"city=..%2Fx", "city=__HIVE_DEFAULT_PARTITION__"}));

    if (!kHasFormats) GTEST_SKIP() << "run tools/add-formats";
    records.write_parquet(folder.path("parquet/"), {.partition_by = {"city", "year"}});
    EXPECT_EQ(in_order(cx.read_parquet<Visit>(folder.path("parquet"))), visits);
  });
}

TEST(Hive, AFilterOpensOnlyTheMatchingFiles) {
  on_clusters_with_folder([](const Context& cx, const SharedFolder& folder) {
    std::ignore = folder.file("year=2023/city=Rome/a.csv", "\037\213 is no gzip");
    std::ignore = folder.file("year=2024/city=Oslo/a.csv", "\037\213 is no gzip");
    std::ignore = folder.file("year=2024/city=Rome/a.csv", "id\n7\n");
    const auto visits = cx.read_csv<Visit>(folder.path());
    const int since = std::stoi("2024");  // known only at run time
    const auto recent = visits.filter(
        [since] HMR_FN(const Visit& visit) { return visit.year >= since && visit.city == "Rome"; });
    const auto none = visits.filter([] HMR_FN(const Visit& visit) { return visit.year == 1999; });
    EXPECT_EQ(in_order(recent), (std::vector<Visit>{{7, "Rome", 2024}}));
    EXPECT_EQ(none.count(), 0);
    EXPECT_THAT(error_of([&] { visits.count(); }), HasSubstr("a.csv"));
  });
}

TEST(Hive, ABadFolderOrOptionIsNamed) {
  with_folder([](const Context& cx, const SharedFolder& folder) {
    std::ignore = folder.file("in/year=soon/a.csv", "id,city\n7,Rome\n");
    EXPECT_THAT(error_of([&] { cx.read_csv<Visit>(folder.path("in")).count(); }),
                HasSubstr("year=soon: the folder's value"));
    std::ignore = folder.file("in/year=2,024/a.csv", "id,city\n7,Rome\n");
    EXPECT_THAT(error_of([&] { cx.read_csv<Visit>(folder.path("in/year=2*")).count(); }),
                HasSubstr("is ambiguous"));
    const auto error_for = [&](const std::string& path, const std::vector<std::string>& fields) {
      return error_of([&] {
        cx.parallelize(std::vector<Visit>{{1, std::string(300, 'a'), 1}})
            .write_jsonl(folder.path(path), {fields});
      });
    };
    EXPECT_THAT(error_for("out/", {"yaer"}), HasSubstr("yaer"));
    EXPECT_THAT(error_for("out", {"year"}), HasSubstr("end the path with a slash"));
    EXPECT_THAT(error_for("out/", {"year", "year"}), HasSubstr("has named before"));
    EXPECT_THAT(error_for("out/", {"city"}), HasSubstr("longer than the limit"));
    EXPECT_THAT(names_in(folder.path()), testing::ElementsAre("in"));
  });
}

TEST(Hive, AFolderIsOverwrittenWholeOrNotAtAll) {
  on_clusters_with_folder([](const Context& cx, const SharedFolder& folder) {
    const std::string out = folder.path("out/");
    const auto write = [&](int year, long failing, bool overwrite) {
      cx.range(0, 500)
          .map([=](long id) {
            if (id == failing) throw Error("failed");
            return Visit{id, "Rome", year};
          })
          .write_jsonl(out, {.partition_by = {"year"}, .overwrite = overwrite});
    };
    write(1, -1, false);
    EXPECT_THAT(error_of([&] { write(2, -1, false); }), HasSubstr("overwrite"));
    EXPECT_THAT(error_of([&] { write(2, 499, true); }), HasSubstr("failed"));
    EXPECT_EQ(cx.read_jsonl<Visit>(out).map(&Visit::year).sum(), 500);
    write(3, -1, true);
    EXPECT_EQ(cx.read_jsonl<Visit>(out).map(&Visit::year).sum(), 1500);
    EXPECT_THAT(names_in(folder.path()), testing::ElementsAre("out"));
  });
}

TEST(Hive, TenThousandPartitionsNeedFewOpenFiles) {
  rlimit before{};
  ASSERT_EQ(getrlimit(RLIMIT_NOFILE, &before), 0);
  const rlimit few{128, before.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &few), 0);
  on_cluster_of(1, {{.threads = 2, .memory = 64 << 20}}, [](const Context& cx) {
    const SharedFolder folder(cx);
    cx.range(0, 50'000)
        .map([](long id) { return Visit{id, std::nullopt, static_cast<int>(id % 10'000)}; })
        .write_csv(folder.path("out/"), {.partition_by = {"year"}});
    EXPECT_EQ(cx.read_csv<Visit>(folder.path("out"))
                  .filter([] HMR_FN(const Visit& visit) { return visit.id % 10'000 == visit.year; })
                  .count(),
              50'000);
  });
  setrlimit(RLIMIT_NOFILE, &before);
}

}  // namespace
}  // namespace hmr::test
