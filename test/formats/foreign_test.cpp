// Parquet and ADIOS2 files as other programs write them. make_inputs.cpp makes them.
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <sstream>

#include "formats/made_inputs.hpp"
#include "formats/reading.hpp"

namespace hmr::test {
namespace {

template <class T>
std::vector<T> values_in(const Context& cx, const std::vector<std::string>& names) {
  std::vector<std::string> paths;
  paths.reserve(names.size());
  for (const std::string& name : names) paths.push_back(made(name));
  return cx.read_parquet<T>(paths).collect();
}

TEST(Parquet, TimesAreConvertedToTheFieldsUnit) {
  if (!kHasFormats) GTEST_SKIP() << "run tools/add-formats";
  using std::chrono::milliseconds;
  using Instant = std::chrono::system_clock::time_point;
  using Millis = std::chrono::sys_time<milliseconds>;
  using Minutes = std::optional<std::chrono::duration<double, std::ratio<60>>>;
  using Seconds = std::optional<std::chrono::seconds>;
  const Millis march(milliseconds(1'709'251'200'000));
  with_folder([&](const Context& cx, const SharedFolder& folder) {
    EXPECT_EQ(values_in<Instant>(cx, {"millis", "micros", "date"}), std::vector<Instant>(3, march));
    EXPECT_EQ(values_in<Seconds>(cx, {"duration"}),
              (std::vector<Seconds>{std::chrono::seconds(90), {}}));
    EXPECT_EQ(values_in<Minutes>(cx, {"duration"})[0], std::chrono::seconds(90));
    EXPECT_EQ(values_in<long>(cx, {"millis"})[0], 1'709'251'200'000);
    EXPECT_EQ(values_in<Millis>(cx, {"int96"}),
              (std::vector{Millis(milliseconds(253'370'764'800'000)), march}));
    EXPECT_EQ(values_in<Date>(cx, {"int96"}), (std::vector{Date(9999, 1, 1), Date(2024, 3, 1)}));
    EXPECT_EQ(values_in<long>(cx, {"int96_nanos"})[0], -1);

    EXPECT_THAT(
        error_of([&] { values_in<long>(cx, {"millis", "micros"}); }),
        HasSubstr("milliseconds in " + made("millis") + ", but microseconds in " + made("micros")));
    EXPECT_THAT(error_of([&] { values_in<Millis>(cx, {"fraction"}); }),
                HasSubstr("row 1: 'value': '1970-01-01 00:00:00.000001' is not a valid timestamp, "
                          "in whole milliseconds"));
    EXPECT_THAT(error_of([&] { values_in<Instant>(cx, {"int96"}); }),
                HasSubstr("in whole nanoseconds that fit"));
    EXPECT_THAT(error_of([&] { values_in<long>(cx, {"int96"}); }),
                HasSubstr("nanoseconds that fits a 64-bit integer"));

    EXPECT_THAT(error_of([&] { cx.read_parquet<Date>(made("infinity")).count(); }),
                HasSubstr("row 2: 'value': '2147483647' is not a date in the years 1 to 9999"));

    cx.parallelize(std::vector{march}).write_parquet(folder.path("own"));
    EXPECT_EQ(cx.read_parquet<Millis>(folder.path("own")).collect()[0], march);
  });
}

TEST(Parquet, AConversionNeverChangesAValue) {
  if (!kHasFormats) GTEST_SKIP() << "run tools/add-formats";
  using Size = std::optional<std::pair<int, int>>;
  with_folder([](const Context& cx, const SharedFolder& /*folder*/) {
    EXPECT_EQ(values_in<float>(cx, {"doubles"}), (std::vector{0.1F, -HUGE_VALF}));
    EXPECT_EQ(values_in<long>(cx, {"digits"})[0], -31);
    EXPECT_EQ(values_in<Size>(cx, {"struct"}), (std::vector<Size>{{}, std::pair(2, 3)}));
    for (const std::string name : {"huge", "huge_text"}) {
      EXPECT_THAT(error_of([&] { values_in<float>(cx, {name}); }),
                  testing::ContainsRegex(name + ", row 1: 'value': .* is not a 32-bit float"));
    }
    EXPECT_THAT(error_of([&] { values_in<long>(cx, {"hex"}); }),
                HasSubstr("'0x1F' is not a 64-bit integer"));
  });
}

TEST(Parquet, RareTypesAndConversionsAreExact) {
  if (!kHasFormats) GTEST_SKIP() << "run tools/add-formats";
  using testing::ElementsAre;
  with_folder([](const Context& cx, const SharedFolder& /*folder*/) {
    EXPECT_THAT(values_in<float>(cx, {"cents"}), ElementsAre(0.1F, -0.05F));
    EXPECT_THAT(values_in<double>(cx, {"tenths"}), ElementsAre(0.3));
    EXPECT_THAT(values_in<std::optional<float>>(cx, {"wide"}),
                ElementsAre(-256.0F, 0.5F, std::nullopt));
    EXPECT_THAT(values_in<std::vector<double>>(cx, {"halves"}), ElementsAre(ElementsAre(1.5, -2)));
    EXPECT_THAT(values_in<long>(cx, {"flags"}), ElementsAre(1, 0));
    EXPECT_THAT(
        values_in<std::string>(cx, {"cents", "micros", "millis"}),
        ElementsAre("0.10", "-0.05", "2024-03-01 00:00:00.000000Z", "2024-03-01 00:00:00.000"));
  });
}

TEST(Adios, AnElementThatWasNeverWrittenIsAnError) {
  if (!kHasFormats) GTEST_SKIP() << "run tools/add-formats";
  with_folder([](const Context& cx, const SharedFolder& /*folder*/) {
    for (const char* variable : {"rows", "columns"}) {
      expect_error_at_any_split(cx.read_adios<double>(made("gaps.bp"), variable),
                                "was never written");
    }
  });
}

TEST(Adios, ReadingLeavesNoProfileBehind) {
  if (!kHasFormats) GTEST_SKIP() << "run tools/add-formats";
  with_folder([](const Context& cx, const SharedFolder& folder) {
    cx.range(0, 3).write_adios(folder.path("tidy.bp"), "n");
    EXPECT_EQ(cx.read_adios<long>(folder.path("tidy.bp/"), "n").count(), 3);
  });
  std::ostringstream profile;
  profile << "/tmp/tidy.bp_" << std::hex << getpid() << "_profiling.json";
  EXPECT_FALSE(std::filesystem::exists(profile.str()));
}

}  // namespace
}  // namespace hmr::test
