// What is written is read back whole, and has the form that other programs expect.
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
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
  std::optional<Place> to;

  bool operator==(const Everything&) const = default;
};

std::string awkward_text(Random& random) {
  constexpr std::array kPieces{"\"", ",", ";",    "\t",   "\n",     "\r\n", "\r",
                               " ",  "|", "\\",   "\\\"", "é",      "NA",   "null",
                               "=1", "x", "\x01", "#",    "\ufeff", "sep=", "\u00a0"};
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
    if (random.below(2) == 0) each.to = {awkward_text(random), 0};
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

// Half of them are zero, an extreme or not finite, and the others have any bits.
template <class T>
T awkward_number(Random& random) {
  using Limits = std::numeric_limits<T>;
  const std::array special{T(),
                           Limits::lowest(),
                           Limits::max(),
                           Limits::min(),
                           Limits::denorm_min(),
                           Limits::infinity(),
                           Limits::quiet_NaN()};
  if (random.below(2) == 0) return special[random.below(special.size())];
  const T drawn = std::bit_cast<T>(random.below(1 << 30) << 34 ^ random.below(1 << 30) << 4);
  return std::isnan(drawn) ? Limits::quiet_NaN() : drawn;
}

template <class T>
std::optional<T> perhaps(Random& random, const T& value) {
  return random.below(2) == 0 ? std::nullopt : std::optional(value);
}

// It compares as its bits, so that NaN equals itself.
struct Real {
  double value;

  bool operator==(const Real& other) const {
    return std::bit_cast<std::uint64_t>(value) == std::bit_cast<std::uint64_t>(other.value);
  }
};

struct Sparse {
  std::optional<std::string> note;
  std::optional<Real> real;
  std::optional<std::int64_t> whole;

  bool operator==(const Sparse&) const = default;
};

// The files are short, since a reader has the least to go by in those.
template <class Draw>
void expect_records_to_read_back(const Draw& draw) {
  using T = decltype(draw(std::declval<Random&>()));
  with_folder([&](const Context& cx, const SharedFolder& folder) {
    const std::string path = folder.path("out");
    for (std::uint64_t seed = 1; seed <= 150; ++seed) {
      Random random(seed);
      std::vector<T> all(random.below(5));
      for (T& each : all) each = draw(random);
      const Dataset<T> data = cx.parallelize(all);
      const auto expect_all = [&](const Dataset<T>& read) {
        std::vector<T> found;
        EXPECT_EQ(
            error_of([&] { found = read.with({.split_bytes = 1 + random.below(20)}).collect(); }),
            "no error");
        EXPECT_EQ(found, all) << "seed " << seed << ":\n" << read_file(path);
      };
      data.write_csv(path, {.separator = ",;\t|"[seed % 4]});
      expect_all(cx.read_csv<T>(path));
      data.write_jsonl(path);
      expect_all(cx.read_jsonl<T>(path));
      if (!kHasFormats || seed % 5 != 0) continue;
      data.write_parquet(path);
      expect_all(cx.read_parquet<T>(path));
    }
  });
}

TEST(RoundTrip, AwkwardRecordsInCsvJsonLinesAndParquet) {
  const auto note = [](Random& random) { return perhaps(random, awkward_text(random)); };
  expect_records_to_read_back(note);
  expect_records_to_read_back(
      [&](Random& random) { return std::pair{note(random), note(random)}; });
  expect_records_to_read_back([&](Random& random) {
    return Sparse{note(random), perhaps(random, Real{awkward_number<double>(random)}),
                  perhaps(random, awkward_number<std::int64_t>(random))};
  });
}

TEST(RoundTrip, AwkwardTextsInLinesAndTsv) {
  using Texts = std::pair<std::string, std::string>;
  with_folder([](const Context& cx, const SharedFolder& folder) {
    const std::string path = folder.path("out");
    for (std::uint64_t seed = 1; seed <= 100; ++seed) {
      Random random(seed);
      // These formats have no way to write a line break, or to hide a mark at the file's start.
      const auto text = [&] {
        std::string drawn = awkward_text(random);
        std::erase_if(drawn, [](char c) { return c == '\t' || c == '\n' || c == '\r'; });
        return drawn.starts_with("\ufeff") || drawn.starts_with("sep=") ? "" : drawn;
      };
      const std::vector<std::string> lines{text(), text(), text()};
      cx.parallelize(lines).write_lines(path);
      EXPECT_EQ(to_strings(cx.read_lines(path).collect()), lines) << "seed " << seed;
      const std::vector<Texts> rows{{text(), text()}, {text(), text()}};
      cx.parallelize(rows).write_tsv(path);
      EXPECT_EQ(to_vector(cx.read_csv<Texts>(path, {.separator = '\t', .quotes = false}).collect()),
                rows)
          << "seed " << seed;
    }
  });
}

template <class T>
void expect_numbers_to_read_back() {
  using Numbers = std::array<T, 3>;
  const auto bytes_of = [](const auto& rows) {
    std::string bytes;
    for (const auto& row : rows)
      bytes.append(reinterpret_cast<const char*>(row.data()), row.size() * sizeof(T));
    return bytes;
  };
  with_folder([&](const Context& cx, const SharedFolder& folder) {
    const std::string path = folder.path("out");
    for (std::uint64_t seed = 1; seed <= 20; ++seed) {
      SCOPED_TRACE(seed);
      Random random(seed);
      std::vector<Numbers> all(1 + random.below(4));
      for (Numbers& row : all)
        std::ranges::generate(row, [&] { return awkward_number<T>(random); });
      const Dataset<Numbers> data = cx.parallelize(all);
      const auto expect_all = [&](const auto& read) {
        EXPECT_EQ(bytes_of(read.collect()), bytes_of(all));
      };
      data.write_lines(path);
      expect_all(cx.read_table<T>(path));
      data.write_tsv(path);
      expect_all(cx.read_table<T>(path));
      data.write_csv(path);
      expect_all(cx.read_table<T>(path));
      expect_all(cx.read_csv<Numbers>(path));
      data.write_jsonl(path);
      expect_all(cx.read_jsonl<Numbers>(path));
      data.write_npy(path);
      expect_all(cx.read_table<T>(path));
      data.write_binary(path);
      expect_all(cx.read_binary<Numbers>(path));
      if (!kHasFormats) continue;
      data.write_parquet(path);
      expect_all(cx.read_parquet<Numbers>(path));
      data.write_adios(path + std::to_string(seed), "rows");
      expect_all(cx.read_adios<T>(path + std::to_string(seed), "rows"));
    }
  });
}

TEST(RoundTrip, AwkwardNumbersInEveryFormat) {
  expect_numbers_to_read_back<double>();
  expect_numbers_to_read_back<std::int64_t>();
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

    // One of these is the filling by which the reader finds elements that were never written.
    std::vector<std::uint8_t> bytes(256);
    std::iota(bytes.begin(), bytes.end(), 0);
    cx.parallelize(bytes).write_adios(folder.path("bytes.bp"), "field");
    EXPECT_EQ(cx.read_adios<double>(folder.path("bytes.bp"), "field").count(), 256);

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
