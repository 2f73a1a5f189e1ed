// What read_table makes of a table's first lines.
#include "formats/reading.hpp"

namespace hmr::test {
namespace {

using Table = std::vector<std::vector<double>>;

Table table_in(const Context& cx, const std::string& path, const TableOptions& options = {}) {
  Table rows;
  for (const Span<double> row :
       cx.read_table<double>(path, options).with({.split_bytes = 3}).collect()) {
    rows.emplace_back(row.begin(), row.end());
  }
  return rows;
}

TEST(Tables, OrdinaryOnesAreRead) {
  const std::vector<std::pair<std::string, Table>> files{
      {"−7\t−8\n9\t1e−1\n", {{-7, -8}, {9, 0.1}}},
      {"price\r\n3,5\r\n-12,25\r\n7\r\n", {{3.5}, {-12.25}, {7}}},
      {"3,99\n12,10\n", {{3, 99}, {12, 10}}},
      {"hour,minute\n3,05\n", {{3, 5}}},
      {"Points\n\n3,5\n", {{3, 5}}},
      {"01,05\n02,06\n", {{1, 5}, {2, 6}}},
      {"Na,K,x1,温度2\n1,2,3,4\n", {{1, 2, 3, 4}}},
      {"4,5 \t6,25\n", {{4.5, 6.25}}},
      {"9,\t\"3,5\"\n", {{9, 3.5}}},
      {"0 1\n1 2\n", {{0, 1}, {1, 2}}},
      {",0,1\n0,7.25,8.5\n", {{0, 7.25, 8.5}}},
  };
  with_folder([&](const Context& cx, const SharedFolder& folder) {
    for (const auto& [bytes, rows] : files) {
      EXPECT_EQ(table_in(cx, folder.file("table", bytes)), rows) << bytes;
    }
  });
}

TEST(Tables, AFirstRowThatCannotBeReadIsNoTitle) {
  with_folder([](const Context& cx, const SharedFolder& folder) {
    for (const std::string first :
         {"NA;NA", "€12;€15", "$1;$2", "£ 3;x", "R$5;R$6", "(1);(2)", "?;-", "null;N/A",
          "TRUE;FALSE", "<5;<5", "#DIV/0!;#N/A", "USD 1;USD 2", "１;２"}) {
      EXPECT_THAT(
          error_of([&] { table_in(cx, folder.file("table", "a;b\n" + first + "\n7;8\n")); }),
          HasSubstr("table:2: column 1 is "))
          << first;
    }
  });
}

TEST(Tables, ANumberWithGroupedDigitsIsNotReadAsTwo) {
  with_folder([](const Context& cx, const SharedFolder& folder) {
    EXPECT_THAT(error_of([&] { table_in(cx, folder.file("table", "1 234,56\n2 345,6\n")); }),
                HasSubstr("table:1: "));
  });
}

TEST(Tables, AnEmptyCellBetweenTabsShiftsNoColumn) {
  with_folder([](const Context& cx, const SharedFolder& folder) {
    EXPECT_THAT(error_of([&] { table_in(cx, folder.file("table", "1\t\t3\n4\t5\t\n")); }),
                HasSubstr("table:1: column 2 is empty"));
    EXPECT_EQ(table_in(cx, folder.file("table", "1\t\t3\n4\t\t5\n")), (Table{{1, 3}, {4, 5}}));
  });
}

TEST(Tables, WhatIsAmbiguousNamesTheOptionThatSettlesIt) {
  struct TableDoubt {
    std::string bytes;
    std::string message;
    TableOptions settled;
    Table rows;
  };
  const std::vector<TableDoubt> doubts{
      {"0\t1\n7.25\t8.5\n", "table:1: .*pandas.*`header`", {.header = true}, {{7.25, 8.5}}},
      {"0,1\n7,8.0\n", "table:1: .*pandas.*`header`", {.header = false}, {{0, 1}, {7, 8}}},
      {"x,2024\n7,8\n", "table:1: .*`header`", {.header = true}, {{7, 8}}},
      {"price\n3,99\n12,00\n", "table:2: .*`decimal_mark`", {.decimal_mark = ','}, {{3.99}, {12}}},
      {"2024,01\n2024,02\n",
       "table:1: .*`decimal_mark`",
       {.decimal_mark = '.'},
       {{2024, 1}, {2024, 2}}},
      {"Unit price\n3,99\n", "table:2: .*`decimal_mark`", {.decimal_mark = ','}, {{3.99}}},
      {"My points\n3,99\n", "table:2: .*`decimal_mark`", {.decimal_mark = '.'}, {{3, 99}}},
      {"mass\n1,234\n", "table:2: .*`decimal_mark`", {.decimal_mark = ','}, {{1.234}}},
  };
  with_folder([&](const Context& cx, const SharedFolder& folder) {
    for (const auto& [bytes, message, settled, rows] : doubts) {
      const std::string path = folder.file("table", bytes);
      EXPECT_THAT(error_of([&] { table_in(cx, path); }), testing::ContainsRegex(message));
      EXPECT_EQ(table_in(cx, path, settled), rows) << bytes;
    }
  });
}

TEST(Tables, AWideRowMakesNoRoomForShortLines) {
  with_folder([](const Context& cx, const SharedFolder& folder) {
    // Room for a row for each line would be 160 GB.
    const std::string path =
        folder.file("table", repeated("1 ", 200'000) + repeated("\n2", 100'000));
    EXPECT_THAT(
        error_of([&] { cx.read_table<double>(path).with({.split_bytes = 1 << 20}).count(); }),
        HasSubstr("table:2: expected 200000 numbers"));
  });
}

}  // namespace
}  // namespace hmr::test
