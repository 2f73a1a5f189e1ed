// What is written is read back whole, and has the form that other programs expect.
#include <array>
#include <cmath>
#include <tuple>

#include "formats/reading.hpp"
#include "support/draw.hpp"

namespace hmr::test {
namespace {

struct Place {
  std::string city;
  float height;

  bool operator==(const Place&) const = default;
};

struct Everything {
  std::string text;
  std::optional<std::string> note;
  std::optional<std::int16_t> count;
  std::uint64_t large;
  double ratio;
  bool is_open;
  Decimal<3> amount;
  std::optional<Date> day;
  Place from;
  std::vector<int> list;
  std::array<double, 2> point;

  bool operator==(const Everything&) const = default;
};

std::string awkward_text(Random& random) {
  constexpr std::array kPieces{"\"", ",",  ";", "\t", "\n",   "\r\n", "\r", " ",
                               "|",  "\\", "é", "NA", "null", "=1",   "x",  "\x01"};
  std::string text;
  for (std::uint64_t count = random.below(5); count != 0; --count) {
    text += kPieces[random.below(kPieces.size())];
  }
  return text;
}

std::vector<Everything> everything() {
  Random random(7);
  std::vector<Everything> all(300);
  for (Everything& each : all) {
    fill(random, each.count, each.large, each.is_open, each.list, each.point);
    each.text = awkward_text(random);
    if (random.below(2) == 0) each.note = awkward_text(random);
    if (random.below(2) == 0) each.day = Date::from_days(400 * random.draw<long>());
    each.ratio = random.below(9) == 0 ? -HUGE_VAL
                                      : std::ldexp(random.draw<double>() / 7, random.draw<int>());
    each.amount = Decimal<3>::from_units(random.draw<long>() * 1001);
    each.from = {awkward_text(random), random.draw<float>() / 3};
  }
  return all;
}

TEST(RoundTrip, CsvAndJsonLinesInAFileOrAFolder) {
  const std::vector<Everything> all = everything();
  on_clusters_with_folder([&](const Context& cx, const SharedFolder& folder) {
    const Dataset<Everything> data = cx.parallelize(all).repartition(9).cache();
    for (const std::string ending : {"", "-parts/"}) {
      for (const char separator : {',', ';', '\t'}) {
        const std::string path = folder.path("csv" + std::to_string(separator) + ending);
        data.write_csv(path, {.separator = separator});
        EXPECT_EQ(to_vector(cx.read_csv<Everything>(path).collect()), all);
      }
      data.write_jsonl(folder.path("jsonl" + ending));
      EXPECT_EQ(to_vector(cx.read_jsonl<Everything>(folder.path("jsonl" + ending)).collect()), all);
    }
    EXPECT_THAT(error_of([&] { data.write_csv(folder.path("jsonl-parts/")); }),
                HasSubstr("it is there already"));
  });
}

TEST(RoundTrip, ALoneColumnKeepsItsEmptyTexts) {
  const std::vector<std::string> texts{"", "a,b", " ", "sep=;", "\n", ""};
  with_folder([&](const Context& cx, const SharedFolder& folder) {
    cx.parallelize(texts).write_csv(folder.path("csv"));
    expect_at_any_split(cx.read_csv<std::string>(folder.path("csv")), texts);
    cx.parallelize(texts).write_jsonl(folder.path("jsonl"));
    expect_at_any_split(cx.read_jsonl<std::string>(folder.path("jsonl")), texts);
  });
}

TEST(Writers, GiveTheUsualForms) {
  with_folder([](const Context& cx, const SharedFolder& folder) {
    const std::string path = folder.path("out");
    const auto data = cx.parallelize(
        std::vector<Sale>{{-1, "=A1+\"x\"", Decimal<2>::from_units(-5), Date(2024, 1, 2)}});
    data.write_csv(path);
    EXPECT_EQ(read_file(path), "id,item,unit_price,day\n-1,\"=A1+\"\"x\"\"\",-0.05,2024-01-02\n");
    data.write_csv(path, {.header = false, .for_spreadsheet = true});
    EXPECT_EQ(read_file(path), "\ufeff-1,\"'=A1+\"\"x\"\"\",-0.05,2024-01-02\n");
    data.write_jsonl(path);
    EXPECT_EQ(read_file(path),
              R"({"id":-1,"item":"=A1+\"x\"","unit_price":-0.05,"day":"2024-01-02"})"
              "\n");
    cx.parallelize(std::vector<std::array<float, 2>>{{1, 2}}).write_npy(path);
    EXPECT_THAT(read_file(path),
                HasSubstr("{'descr': '<f4', 'fortran_order': False, 'shape': (1, 2), }"));
    EXPECT_EQ(read_file(path).size(), 128 + 8);
  });
}

TEST(Writers, LeaveNothingIfTheJobFails) {
  on_clusters_with_folder([](const Context& cx, const SharedFolder& folder) {
    const auto failing =
        cx.range(0, 50'000).map([](long i) { return i == 49'000 ? (fail("late"), i) : i; });
    for (const char* name : {"file", "parts/"}) {
      EXPECT_THAT(error_of([&] { failing.write_csv(folder.path(name)); }), HasSubstr("late"));
    }
    barrier(cx);
    EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
  });
}

using Row = std::array<double, 3>;

std::vector<Row> rows_of(const Dataset<Span<double>>& table) {
  return table.map([](Span<double> row) { return Row{row.at(0), row.at(1), row.at(2)}; }).collect();
}

std::vector<Row> many_rows() {
  std::vector<Row> rows(1000);
  for (double at = 0; Row & row : rows) row = {at++, 0.1, -1e300};
  return rows;
}

TEST(RoundTrip, NpyInAFileOrAFolder) {
  on_clusters_with_folder([](const Context& cx, const SharedFolder& folder) {
    for (const char* name : {"rows.npy", "parts/"}) {
      cx.parallelize(many_rows()).write_npy(folder.path(name));
      EXPECT_EQ(rows_of(cx.read_table<double>(folder.path(name))), many_rows());
    }
    const auto ragged = cx.parallelize(std::vector<std::vector<int>>{{1, 2}, {3}});
    EXPECT_THAT(error_of([&] { ragged.write_npy(folder.path("ragged")); }),
                HasSubstr("all rows must be as wide"));
  });
}

TEST(RoundTrip, BinaryRecordsHaveTheirLayoutInMemory) {
  struct Padded {
    std::int8_t tag;
    std::uint32_t value;

    bool operator==(const Padded&) const = default;
  };
  const std::vector<Padded> records{{1, 0x02030405}, {-1, 7}};
  const std::string bytes("\1\0\0\0\5\4\3\2\xff\0\0\0\7\0\0\0", 16);
  on_clusters_with_folder([&](const Context& cx, const SharedFolder& folder) {
    cx.parallelize(records).write_binary(folder.path("out"));
    EXPECT_EQ(read_file(folder.path("out")), bytes);
    expect_at_any_split(cx.read_binary<Padded>(folder.path("out")), records);
    expect_at_any_split(
        cx.read_binary<Padded>(folder.path("out"), {.skip_bytes = 8, .big_endian = true}),
        {{-1, 7 << 24}});
    EXPECT_THAT(
        error_of([&] { cx.read_binary<Padded>(folder.file("short", bytes.substr(1))).count(); }),
        HasSubstr("15 bytes, which is no whole number of 8-byte records"));
  });
}

TEST(RoundTrip, Parquet) {
  if (!kHasFormats) GTEST_SKIP() << "run tools/add-formats";
  struct Some {
    double amount;
    std::optional<long> count;
  };
  struct Strict {
    int count;
  };
  const std::vector<Everything> all = everything();
  on_clusters_with_folder([&](const Context& cx, const SharedFolder& folder) {
    for (const char* name : {"all.parquet", "parts/"}) {
      cx.parallelize(all).write_parquet(folder.path(name));
      EXPECT_EQ(to_vector(cx.read_parquet<Everything>(folder.path(name)).collect()), all);
    }
    const std::string path = folder.path("all.parquet");
    const Some last = to_vector(cx.read_parquet<Some>(path).collect()).back();
    EXPECT_DOUBLE_EQ(last.amount, static_cast<double>(all.back().amount));
    EXPECT_EQ(last.count, all.back().count);
    EXPECT_THAT(error_of([&] { cx.read_parquet<Strict>(path).count(); }),
                HasSubstr("std::optional"));
    EXPECT_THAT(error_of([&] { cx.read_parquet<Sale>(path).count(); }),
                HasSubstr("has no column 'id'"));
    const std::string cut = folder.file("cut", read_file(path).substr(0, 2000));
    EXPECT_THAT(error_of([&] { cx.read_parquet<Some>(cut).count(); }), HasSubstr("cut: "));

    const Dataset<long> row_groups = cx.range(0, 300'000).with({.split_bytes = 1 << 20});
    row_groups.write_parquet(path);
    EXPECT_EQ(cx.read_parquet<long>(path).sum(), row_groups.sum());
  });
}

TEST(RoundTrip, Adios) {
  if (!kHasFormats) GTEST_SKIP() << "run tools/add-formats";
  on_clusters_with_folder([](const Context& cx, const SharedFolder& folder) {
    const std::string path = folder.path("rows.bp");
    cx.parallelize(many_rows()).write_adios(path, "field");
    EXPECT_EQ(rows_of(cx.read_adios<double>(path, "field")), many_rows());
    EXPECT_THAT(error_of([&] { cx.read_adios<double>(path, "other").count(); }),
                HasSubstr("field"));

    std::vector<Row> rows(1000, Row{1, 2, 3});
    rows[700][1] = 1e300;
    const std::string wide = folder.path("wide.bp");
    cx.parallelize(rows).write_adios(wide, "field");
    EXPECT_THAT(error_of([&] { cx.read_adios<float>(wide, "field").count(); }),
                HasSubstr("row 701 has a number that does not fit"));
  });
}

}  // namespace
}  // namespace hmr::test
