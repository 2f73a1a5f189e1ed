// Parquet's pages in every layout, and what is pushed down to its scans.
#include <algorithm>
#include <numeric>

#include "formats/made_inputs.hpp"
#include "formats/numbered_rows.hpp"
#include "formats/reading.hpp"

namespace hmr::test {
namespace {

struct Numbered {
  long id;
  int small;
  bool flag;
  Decimal<2> money;
  std::string text;
  std::optional<double> real;

  bool operator==(const Numbered&) const = default;
};

template <class Wanted>
std::vector<Numbered> numbered_rows(const Wanted& wanted) {
  using namespace numbered;
  std::vector<Numbered> rows;
  for (int i = 0; i < kRows; ++i) {
    const Numbered row{id(i),   small(i), flag(i), Decimal<2>::from_units(cents(i)),
                       text(i), real(i)};
    if (wanted(row)) rows.push_back(row);
  }
  return rows;
}

TEST(Parquet, EveryLayoutGivesTheSameRows) {
  if (!kHasFormats) GTEST_SKIP() << "run tools/add-formats";
  with_folder([](const Context& cx, const SharedFolder& /*folder*/) {
    const auto is_chosen = [] HMR_FN(const Numbered& row) {
      return row.id > 40 && row.small <= 50 && row.money != 0 && Str(row.text).starts_with("xxx");
    };
    const auto is_rare = [] HMR_FN(const Numbered& row) { return row.small == 7; };
    for (const std::string layout : numbered::kLayouts) {
      SCOPED_TRACE(layout);
      const auto rows = cx.read_parquet<Numbered>(made(layout));
      EXPECT_TRUE(to_vector(rows.collect()) == numbered_rows([](const Numbered&) { return true; }));
      EXPECT_TRUE(to_vector(rows.filter(is_chosen).collect()) == numbered_rows(is_chosen));
      EXPECT_TRUE(to_vector(rows.filter(is_rare).collect()) == numbered_rows(is_rare));
    }
  });
}

TEST(Parquet, ThePlanSaysWhatIsNotRead) {
  if (!kHasFormats) GTEST_SKIP() << "run tools/add-formats";
  with_folder([](const Context& cx, const SharedFolder& /*folder*/) {
    const long limit = 99L + cx.size();
    const auto early = [&](const std::string& layout) {
      return cx.read_parquet<Numbered>(made(layout))
          .filter([limit] HMR_FN(const Numbered& row) { return row.id < limit; })
          .sort_by([] HMR_FN(const Numbered& row) { return row.small; })
          .map([] HMR_FN(const Numbered& row) { return row.money; });
    };
    EXPECT_THAT(early("snappy").explanation(),
                testing::AllOf(HasSubstr("reads 3 of 6 fields: id, small, money"),
                               HasSubstr("id <= 99"), HasSubstr("rule out 1 of 2 row groups")));
    EXPECT_THAT(early("bare").explanation(), HasSubstr("rule out 0 of 2 row groups"));
    EXPECT_EQ(to_vector(early("snappy").collect()), to_vector(early("bare").collect()));
    EXPECT_EQ(early("snappy").count(), 67);
  });
}

TEST(Parquet, PushdownHidesNoEffectAndNoBadValue) {
  if (!kHasFormats) GTEST_SKIP() << "run tools/add-formats";
  with_folder([](const Context& cx, const SharedFolder& /*folder*/) {
    const auto rows = cx.read_parquet<Numbered>(made("snappy"));
    const auto is_first = [] HMR_FN(const auto& row) { return row.id == -100; };
    const Counter seen(cx);
    const auto counted = rows.filter([seen] HMR_FN(const Numbered& row) {
      ++seen;
      return row.id < 0;
    });
    EXPECT_EQ(counted.filter(is_first).count(), 1);
    EXPECT_EQ(seen.value(), numbered::kRows);

    const auto checked = rows.map([] HMR_FN(const Numbered& row) {
      if (row.small == 100) fail("too large");
      return std::pair(row.id, row.small);
    });
    EXPECT_THAT(
        error_of([&] {
          checked.filter([] HMR_FN(std::pair<long, int> row) { return row.first == -100; }).count();
        }),
        HasSubstr("too large"));

    struct NoNulls {
      long id;
      double real;
    };
    struct Narrow {
      long id;
      unsigned small;
    };
    EXPECT_THAT(
        error_of([&] { cx.read_parquet<NoNulls>(made("snappy")).filter(is_first).count(); }),
        HasSubstr("is null"));
    EXPECT_THAT(error_of([&] { cx.read_parquet<Narrow>(made("snappy")).filter(is_first).count(); }),
                HasSubstr("small"));
  });
}

TEST(Pushdown, ABadRowIsSkippedThoughItsBadFieldIsNotUsed) {
  with_folder([](const Context& cx, const SharedFolder& folder) {
    const std::string path = folder.file(
        "sales.csv",
        "id,item,unit_price,day\n1,a,1,2024-01-01\n2,b,x,2024-01-01\n4,c,1,2024-01-01\n");
    const Counter skipped(cx);
    const auto rows = cx.read_csv<Sale>(path, {.bad_rows = BadRows::skip(skipped)});
    EXPECT_EQ(rows.map([] HMR_FN(const Sale& sale) { return sale.id; }).sum(), 5);
    EXPECT_EQ(skipped.value(), 1);
  });
}

TEST(Parquet, WorkersWriteRowGroupsOfOneFileInOrder) {
  if (!kHasFormats) GTEST_SKIP() << "run tools/add-formats";
  constexpr long kCount = 600'000;
  const auto row_of = [] HMR_FN(long i) { return std::pair(i, WideDecimal<2>(i) * INT64_MIN); };
  using Row = decltype(row_of(0));
  on_clusters({.config = {.threads = 3}}, [&](const Context& cx) {
    if (cx.size() > 3) return;
    const SharedFolder folder(cx);
    cx.range(0, kCount).map(row_of).write_parquet(folder.path("large"));
    const auto rows = cx.read_parquet<Row>(folder.path("large"));
    const auto is_right = [=] HMR_FN(const std::pair<Row, long>& each) {
      return each.first == row_of(each.second);
    };
    EXPECT_EQ(rows.zip_with_index().filter(is_right).count(), kCount);
    const auto last = rows.filter([] HMR_FN(const Row& row) { return row.first >= 599'990; });
    EXPECT_THAT(last.explanation(), testing::ContainsRegex("rule out [4-9] of"));
    EXPECT_EQ(last.count(), 10);
  });
}

}  // namespace
}  // namespace hmr::test
