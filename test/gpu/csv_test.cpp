// CSV that is parsed on a GPU gives the records, the errors and the skipped rows of a CPU.
#include <array>
#include <cstdint>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "support/devices.hpp"
#include "support/draw.hpp"

namespace hmr::test {
namespace {

struct Sale {
  std::int16_t id;
  Str name;
  std::optional<double> weight;
  Decimal<2> price;
  Date day;
  std::optional<Str> note;
  bool is_paid;
  char grade;
  std::uint64_t serial;
  float share;
};

constexpr const char* kHeader = "id,name,unused,weight,price,day,note,is_paid,grade,serial,share\n";
using Choices = std::array<std::vector<std::string>, 11>;

const Choices& plain_fields() {
  static const Choices choices{{
      {"0", "-32768", "32767", "007", " 5 ", "\"12\""},
      {"", "Ann", " padded ", "\"a, b\"", R"("say ""hi""")", "\"\"", "5\" disk",
       "\xf0\x9f\x98\x80\xc3\xa4"},
      {"", "x", "\",\""},
      {"", "NA", "null", "\\N", "0.1", "-0", "1e-320", "0.30000000000000004",
       "1.7976931348623157e308", "inf"},
      {"0", "12.5", "-0.01", "3.140"},
      {"1970-01-01", "2024-02-29", "0001-01-01"},
      {"", "\"\"", " ", "NA", "seen"},
      {"true", "F", "1", "No"},
      {"A", R"("""")"},
      {"0", "18446744073709551615"},
      {"0.1", "16777217", "-2.5e3"},
  }};
  return choices;
}

// Some of these are good for a CPU, and the others are bad rows.
const Choices& other_fields() {
  static const Choices choices{{
      {"32768", "+1", "1.0", "", "#1", "\"1\"x"},
      {"\"two\nlines\"", " \"late quote\"", "\xc0\xaf", "\xed\xa0\x80", "\xe2\x82", "\x80", "a,b"},
      {"\"x\" "},
      {"1e999", "\"1,234.5\"", "\t1", "n a"},
      {"0.001", "1e2", "99999999999999999999"},
      {"2023-02-29", "2024/02/29"},
      {"\xf5\x80\x80\x80"},
      {"maybe", ""},
      {"", "AB"},
      {"-1", "-0", "18446744073709551616"},
      {"1e-60", "1e60"},
  }};
  return choices;
}

std::string draw_row(Random& random, std::size_t odd_column = SIZE_MAX,
                     const std::string& odd = "") {
  std::string row;
  for (std::size_t column = 0; const auto& choices : plain_fields()) {
    row += (column == 0 ? "" : ",") +
           (column == odd_column ? odd : choices[random.below(choices.size())]);
    ++column;
  }
  return row + std::array{"\n", "\r\n", ",\n"}.at(random.below(3));
}

struct Outcome {
  std::string records;  // or the error
  long rows_on_gpus;
};

Outcome read_sales(const std::string& path, Devices devices, bool skips) {
  std::ostringstream text;
  text << std::hexfloat;
  const Summary summary =
      run_job({.devices = devices, .split_bytes = 2000}, [&](const Context& cx) {
        const Counter skipped(cx);
        const CsvOptions options{.separator = ',',
                                 .decimal_mark = '.',
                                 .bad_rows = skips ? BadRows::skip(skipped) : BadRows()};
        text << error_of([&] {
          for (const Sale& sale : cx.read_csv<Sale>(path, options).cache().collect()) {
            text << sale.id << '[' << sale.name << ']' << sale.weight.has_value()
                 << sale.weight.value_or(0) << ' ' << sale.price << ' ' << sale.day << '['
                 << sale.note.value_or("absent") << ']' << sale.is_paid << sale.grade << sale.serial
                 << ' ' << sale.share << '\n';
          }
        });
        text << skipped.value();
      });
  return {text.str(), summary["csv_rows_on_gpus"]};
}

TEST(GpuCsv, PlainRowsAreParsedOnTheGpu) {
  const std::string folder = make_folder();
  Random random(1);
  for (const char* name : {"/a.csv", "/b.csv"}) {
    std::string text = kHeader;
    for (int row = 0; row < 300; ++row) text += draw_row(random);
    write_file(folder + name, text.substr(0, text.size() - 1));
  }
  const Outcome on_cpus = read_sales(folder, Devices::kCpu, false);
  const Outcome on_gpus = read_sales(folder, Devices::kGpu, false);
  EXPECT_THAT(on_cpus.records, testing::EndsWith("no error0"));
  EXPECT_EQ(on_gpus.records, on_cpus.records);
  EXPECT_EQ(on_gpus.rows_on_gpus, 600);
  std::filesystem::remove_all(folder);
}

TEST(GpuCsv, AnyOtherRowMeansWhatItDoesToACpu) {
  const std::string folder = make_folder();
  Random random(2);
  std::vector<std::string> odd_rows{"\n", ",,,,,,,,,,\n", "# a comment\n", "1,short\n",
                                    "1,\"open\n"};
  for (std::size_t column = 0; column < other_fields().size(); ++column) {
    for (const std::string& odd : other_fields().at(column))
      odd_rows.push_back(draw_row(random, column, odd));
  }
  for (const std::string& odd_row : odd_rows) {
    write_file(folder + "/a.csv", kHeader + draw_row(random) + odd_row + draw_row(random));
    for (const bool skips : {false, true}) {
      EXPECT_EQ(read_sales(folder, Devices::kGpu, skips).records,
                read_sales(folder, Devices::kCpu, skips).records)
          << odd_row;
    }
  }
  std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace hmr::test
