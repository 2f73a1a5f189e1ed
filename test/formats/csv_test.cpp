#include <array>
#include <tuple>

#include "formats/reading.hpp"
#include "support/draw.hpp"

namespace hmr::test {
namespace {

std::string as_utf16(std::u16string_view text) {
  return {reinterpret_cast<const char*>(text.data()), 2 * text.size()};
}

TEST(Csv, AFileAsPeopleSaveItReadsLikeACleanOne) {
  const std::vector<std::string> files{
      "id,item,unit_price,day\n1,tea,1.50,2024-01-02\n2,café,1234.56,2024-12-31\n",
      "\ufeffid,item,unit_price,day\r\n1,tea,1.5,2024-01-02\r\n2,café,1234.56,2024-12-31",
      "id, item, unit_price, day\n1, tea , 1.5, 2024-01-02\n2, café, 1234.56, 2024-12-31\n",
      "id,item,unit_price,day\r1,tea,1.5,2024/01/02\r2,café,1234.56,20241231\r",
      "ID; Item ;Unit Price;DAY\n1;tea;1,50;02.01.2024\n2;café;1.234,56;31.12.2024\n",
      "sep=|\nid|item|unitPrice|day|\n1|tea|1.5|2 Jan 2024|\n2|café|1234.56|December 31, 2024|\n",
      // NOLINTBEGIN(readability-redundant-parentheses): they show that no comma is missing
      ("Sales by id, 2024,,\n,,,\nid,item,unit_price,day\n\n1,tea,1.5,1/2/2024\n,,,\n"
       "2,café,\"1,234.56\",12/31/2024\n \n"),
      ("day\tnote\tunit-price\titem\tid\n2024-01-02 00:00:00\t\"a\tb\nc\"\t 1.5 \ttea\t1.0\n"
       "2024-12-31\t5\" disk\t1.23456E+03\tcafé\t+2\n"),
      ("\"id\",\"item\",\"unit_price\",\"day\"\n\"1\",\"tea\",\"1.5\",\"2024-01-02\"\n"
       "2, \"café\" ,1234.56,2024-12-31,,\n"),
      // NOLINTEND(readability-redundant-parentheses)
      as_utf16(u"\ufeffid\titem\tunit_price\tday\r\n1\ttea\t1.5\t2024-01-02\r\n"
               u"2\tcafé\t1234.56\t2024-12-31\r\n"),
  };
  on_clusters_with_folder([&](const Context& cx, const SharedFolder& folder) {
    for (const std::string& bytes : files) {
      SCOPED_TRACE(bytes);
      expect_at_any_split(cx.read_csv<Sale>(folder.file("sales", bytes)), sales());
    }
  });
}

struct Doubt {
  std::string bytes;
  std::string message;
  CsvOptions settled;
};

TEST(Csv, AListInBracketsHasPointsInAFileWithDecimalCommas) {
  using Row = std::pair<double, std::vector<double>>;
  with_folder([](const Context& cx, const SharedFolder& folder) {
    expect_at_any_split(cx.read_csv<Row>(folder.file("a.csv", "0,5;[1.125, 2.5]\n1,5;1,125 2,5\n"),
                                         {.separator = ';'}),
                        {{0.5, {1.125, 2.5}}, {1.5, {1.125, 2.5}}});
    expect_error_at_any_split(
        cx.read_csv<Row>(folder.file("b.csv", "1;[1,,2]\n"), {.separator = ';'}), "'' is not");
    expect_error_at_any_split(
        cx.read_csv<Row>(folder.file("c.csv", "1;[,1,2]\n"), {.separator = ';'}), "'' is not");
  });
}

TEST(Csv, WhatIsAmbiguousNamesTheOptionThatSettlesIt) {
  const std::string header = "id,item,unit_price,day\n";
  const std::vector<Doubt> doubts{
      {header + "1,tea,1.5,02/01/2024\n",
       "sales:2: column 4 (day): '02/01/2024' could have its day or its month first: set the "
       "option `date_order`",
       {.date_order = DateOrder::kDayFirst}},
      {header + "1,tea,1.5,2-Jan-24\n", "`first_year`", {.first_year = 1970}},
      {"id;item;unit_price;day\n1;tea;1,500;2024-01-02\n",
       "could be 1500 or 1.500: set the option `decimal_mark`",
       {.decimal_mark = ','}},
      {"1,tea,1.5,2024-01-02\n", "set the option `header`", {.header = false}},
      {"tea,1,1.5,2024-01-02\n", "`columns`", {.columns = {"item", "id", "unit_price", "day"}}},
      {"id,item,cost,day\n1,tea,1.5,2024-01-02\n",
       "has no column 'unit_price': the option `renamed`",
       {.renamed = {{"unit_price", "cost"}}}},
      {"id,Item,ITEM,unit_price,day\n1,x,tea,1.5,2024-01-02\n",
       "could be column 2 ('Item') or column 3",
       {.renamed = {{"item", "ITEM"}}}},
      {"id:item:unit_price:day\n1:tea:1.5:2024-01-02\n", "`separator`", {.separator = ':'}},
      {"x," + header + "\"open,1,tea,1.5,2024-01-02\n",
       "sales:2: a quote in this row is never closed",
       {.quotes = false}},
  };
  with_folder([&](const Context& cx, const SharedFolder& folder) {
    const Counter skipped(cx);
    for (const auto& [bytes, message, settled] : doubts) {
      const std::string path = folder.file("sales", bytes);
      EXPECT_THAT(
          error_of([&] { cx.read_csv<Sale>(path, {.bad_rows = BadRows::skip(skipped)}).count(); }),
          HasSubstr(message));
      expect_at_any_split(cx.read_csv<Sale>(path, settled), {sales()[0]});
    }
    const std::string latin = folder.file("sales", header + "2,caf\xe9,1234.56,2024-12-31\n");
    EXPECT_THAT(error_of([&] { cx.read_csv<Sale>(latin).count(); }), HasSubstr("`encoding`"));
    expect_at_any_split(cx.read_csv<Sale>(latin, {.encoding = "windows-1252"}), {sales()[1]});
  });
}

TEST(Csv, BlanksAroundTextAreKeptInQuotesOrOnRequest) {
  using Texts = std::pair<std::string, std::string>;
  with_folder([](const Context& cx, const SharedFolder& folder) {
    const std::string path = folder.file("texts", " a ,\" b \"\n");
    expect_at_any_split(cx.read_csv<Texts>(path), {{"a", " b "}});
    expect_at_any_split(cx.read_csv<Texts>(path, {.trim = false}), {{" a ", " b "}});
    expect_at_any_split(cx.read_csv<Texts>(path, {.quotes = false}), {{" a ", "\" b \""}});
  });
}

TEST(Csv, NothingIsRoundedOrCutToFit) {
  with_folder([](const Context& cx, const SharedFolder& folder) {
    for (const std::string row :
         {"1.5,tea,1,2024-01-02", "1.23457E+11,tea,1,2024-01-02",
          "9223372036854775808,tea,1,2024-01-02", ",tea,1,2024-01-02", "1,tea,1.005,2024-01-02",
          "1,tea,$1,2024-01-02", "1,tea,+-1,2024-01-02", "1,tea,1,2023-02-29", "1,tea,1,45000",
          "1,tea,1,2024-01-02 10:30", "1,tea,1", "1,tea,1,2024-01-02,more",
          "1,\"tea\"pot,1,2024-01-02"}) {
      const std::string path =
          folder.file("sales", "id,item,unit_price,day\n1,tea,1.5,2024-01-02\n" + row);
      EXPECT_THAT(error_of([&] { cx.read_csv<Sale>(path).count(); }), HasSubstr("sales:3: "))
          << row;
    }
  });
}

TEST(Csv, QuotedLineBreaksAreReadAtAnySplitSize) {
  struct Note {
    long id;
    Str text;
  };
  std::string bytes = "id,text\n";
  for (int id = 0; id <= 1040; ++id) bytes += std::to_string(id) + ",\"one\n2,\"\"two\"\"\"\n";
  on_clusters_with_folder([&](const Context& cx, const SharedFolder& folder) {
    const std::string path = folder.file("a.csv", bytes);
    for (const std::size_t split : {11, 100, 4096}) {
      const auto ids =
          cx.read_csv<Note>(path).with({.split_bytes = split}).map([](const Note& note) {
            return note.text == "one\n2,\"two\"" ? note.id : -1;
          });
      EXPECT_EQ(ids.count(), 1041);
      EXPECT_EQ(ids.sum(), 541320);
    }
    EXPECT_EQ(cx.read_csv<Note>({path, folder.file("b.csv", bytes)}).count(), 2082);
    EXPECT_EQ(cx.read_csv<Note>(path).with({.split_bytes = 5}).take(300)[299].id, 299);
  });
}

struct Stock {
  long sku;
  long qty;

  bool operator==(const Stock&) const = default;
};

struct NotedStock {
  long sku;
  std::string note;

  bool operator==(const NotedStock&) const = default;
};

TEST(Csv, AnOpenQuoteNeverHidesRows) {
  with_folder([](const Context& cx, const SharedFolder& folder) {
    const Counter bad(cx);
    for (const auto& [bytes, message] : std::vector<std::pair<std::string, std::string>>{
             {"sku,qty,note\n7,1,\"fragile\n8,2,ok\n9,3,3.5\" disk",
              "stock:2: column 3: '\"fragile' seems to leave its quote open"},
             {"note,sku,qty\r\nx,6,1\r\n\"a,7,1\r\nb,8,2\r\n\"c\",9,3\r\n", "stock:3: column 1: "},
             {"sku,qty,\"note\n7,1,a\n8,2,3\" x\n9,3,b\n", "stock:1: column 3: "}}) {
      const std::string path = folder.file("stock", bytes);
      expect_error_at_any_split(cx.read_csv<Stock>(path), message);
      expect_error_at_any_split(cx.read_csv<Stock>(path, {.bad_rows = BadRows::skip(bad)}),
                                message);
    }
    expect_at_any_split(cx.read_csv<Stock>(folder.file("stock", "sku,qty,note\n7,1,\"tea\"pot\n")),
                        {{7, 1}});
  });
}

TEST(Csv, ARowAboveTheHeaderIsNoTitle) {
  with_folder([](const Context& cx, const SharedFolder& folder) {
    expect_error_at_any_split(cx.read_csv<Stock>(folder.file("stock", "Stock\n7,1\nsku,qty\n8,2")),
                              "stock:2: '7,1' looks like a row");
    expect_at_any_split(cx.read_csv<Stock>(folder.file("stock", "Year,2024\nsku,qty\n8,2")),
                        {{8, 2}});
  });
}

TEST(Csv, QuotesMayBeEscapedWithABackslash) {
  const std::string spark = R"(7,1,"rod 5\""
8,2,"an \"old\", \\ one"
9,3,D:\
10,4,""
)";
  const std::vector<NotedStock> notes{
      {7, "rod 5\""}, {8, R"(an "old", \ one)"}, {9, "D:\\"}, {10, ""}};
  const std::string header = "sku,qty,note\n";
  with_folder([&](const Context& cx, const SharedFolder& folder) {
    std::string path = folder.file("stock", header + spark);
    expect_at_any_split(cx.read_csv<NotedStock>(path), notes);
    expect_at_any_split(cx.read_csv<Stock>(path), {{7, 1}, {8, 2}, {9, 3}, {10, 4}});
    expect_at_any_split(
        cx.read_csv<NotedStock>(folder.file("stock", spark), {.columns = {"sku", "qty", "note"}}),
        notes);
    expect_at_any_split(
        cx.read_csv<NotedStock>(folder.file("stock", header + "7,1,\"D:\\\"\n8,2,\"\\\\E\\\"\n")),
        {{7, "D:\\"}, {8, R"(\\E\)"}});

    path = folder.file("stock", header + repeated("1,1,plain\n", 30'000) + spark);
    EXPECT_THAT(error_of([&] { cx.read_csv<Stock>(path).count(); }),
                testing::ContainsRegex("stock:30002: .*the option `escape`"));
    EXPECT_EQ(cx.read_csv<Stock>(path, {.escape = '\\'}).count(), 30'004);
  });
}

struct Range {
  std::optional<double> low;
  std::optional<double> high;

  bool operator==(const Range&) const = default;
};

TEST(Csv, ARowOfAbsentFieldsIsARecordIfItCanBeOne) {
  with_folder([](const Context& cx, const SharedFolder& folder) {
    expect_at_any_split(cx.read_csv<Range>(folder.file("a", "low;high\n;\n\n2.5;4\n \n")),
                        {{}, {2.5, 4}});
    expect_at_any_split(cx.read_csv<Range>(folder.file("a", "low\thigh\tx\r\n\t\t\r\n")), {{}});
    expect_at_any_split(cx.read_csv<Range>(folder.file("a", ",\n,\n"), {.header = false}),
                        {{}, {}});
  });
}

TEST(Csv, ACommentIsSkippedIfItCannotBeARow) {
  using Texts = std::pair<std::string, std::string>;
  with_folder([](const Context& cx, const SharedFolder& folder) {
    expect_at_any_split(
        cx.read_csv<Stock>(folder.file("stock", "sku,qty\n7,1\n#8 was withdrawn\n9,3")),
        {{7, 1}, {9, 3}});
    expect_at_any_split(cx.read_csv<Texts>(folder.file("tags", "a,b\n#c,d\n")),
                        {{"a", "b"}, {"#c", "d"}});
    expect_error_at_any_split(cx.read_csv<Texts>(folder.file("tags", "#a,b\n#c\n")), "tags:2: ");
    for (const std::string comment : {"#8", "#8,2", "#8,2,\"x\"", "#8,\"x\n#\""}) {
      const std::string path = folder.file("stock", "sku,qty\n7,1\n" + comment + "\n9,3");
      expect_error_at_any_split(cx.read_csv<Stock>(path), "the option `comment`");
      expect_at_any_split(cx.read_csv<Stock>(path, {.comment = '#'}), {{7, 1}, {9, 3}});
    }
    expect_at_any_split(
        cx.read_csv<Texts>(folder.file("tags", "%,\"\na,\"b\n%c\"\n%,\"\n"), {.comment = '%'}),
        {{"a", "b\n%c"}});
  });
}

TEST(Dates, OneOrderHoldsForAWholeFile) {
  // These files are both CSV and JSON Lines.
  const auto lines = [](const std::string& day, std::size_t times = 1) {
    return repeated('"' + day + "\"\n", times);
  };
  on_clusters_with_folder([&](const Context& cx, const SharedFolder& folder) {
    const Counter bad(cx);
    const auto readers_of = [&](const std::string& bytes) {
      const std::string path = folder.file("days", bytes);
      return std::array{cx.read_csv<Date>(path, {.bad_rows = BadRows::skip(bad)}),
                        cx.read_jsonl<Date>(path, {.bad_rows = BadRows::skip(bad)})};
    };
    for (const auto& days :
         readers_of(lines("2023-01-01", 22'000) + lines("14/02/2023") + lines("02/15/2023"))) {
      EXPECT_THAT(error_of([&] { days.count(); }),
                  testing::ContainsRegex("days:22002: .*has its month first.*`date_order`"));
    }
    for (const auto& days : readers_of(lines("31-01-2023") + lines("02-28-2023"))) {
      expect_error_at_any_split(days, "days:2: ");
    }
    for (const auto& days : readers_of(lines("01.02.2023", 22'000) + lines("01.31.2023"))) {
      EXPECT_EQ(days.take(1)[0], Date(2023, 1, 2));
    }
    for (const auto& days : readers_of(lines("01.02.2023") + lines("01.45.2023"))) {
      expect_at_any_split(days, {Date(2023, 2, 1)});
    }
  });
}

TEST(Csv, ABadRowStopsTheJobOrIsSkippedOrSetAside) {
  on_clusters_with_folder([](const Context& cx, const SharedFolder& folder) {
    const std::string path = folder.file("numbers", "1\n2\nx\n4\n");
    EXPECT_THAT(error_of([&] { cx.read_csv<long>(path).write_lines(folder.path("out")); }),
                HasSubstr("numbers:3: column 1: 'x' is not a"));
    EXPECT_FALSE(std::filesystem::exists(folder.path("out")));

    const Counter bad(cx);
    EXPECT_EQ(cx.read_csv<long>(path, {.bad_rows = BadRows::skip(bad)}).sum(), 7);
    EXPECT_EQ(bad.value(), 1);

    const CsvOptions aside{.bad_rows = BadRows::set_aside(folder.path("aside"), bad)};
    EXPECT_EQ(cx.read_csv<long>({path, folder.file("more", "y\n10\nz")}, aside)
                  .with({.split_bytes = 3})
                  .sum(),
              17);
    EXPECT_EQ(bad.value(), 4);
    EXPECT_THAT(read_file(folder.path("aside")),
                testing::MatchesRegex(
                    "# .*numbers:3: [^\n]*\nx\n# .*more:1: [^\n]*\ny\n# .*more:3: [^\n]*\nz\n"));
  });
}

TEST(Csv, ALambdaThatFailsNamesTheRowsLine) {
  with_folder([](const Context& cx, const SharedFolder& folder) {
    const auto rows = cx.read_csv<std::pair<long, Str>>(folder.file("rows", "1,\"a\nb\"\n\n2,c\n"));
    EXPECT_THAT(error_of([&] {
                  rows.filter([](const auto& row) { return row.first == 1 || (fail("no"), false); })
                      .count();
                }),
                HasSubstr("rows:4: no"));
  });
}

TEST(Csv, AnEmptyLineIsAnAbsentValueOfALoneOptionalColumn) {
  using Number = std::optional<long>;
  using Word = std::optional<std::string>;
  with_folder([](const Context& cx, const SharedFolder& folder) {
    for (const char* bytes : {"v\n1\n\n3\n\n", "v\r\n1\r\n\r\n3\r\n\r\n"}) {
      const std::string path = folder.file("a.csv", bytes);
      expect_at_any_split(cx.read_csv<Number>(path, {.header = true}),
                          {1, std::nullopt, 3, std::nullopt});
      expect_at_any_split(cx.read_csv<Word>(path, {.header = true}),
                          {"1", std::nullopt, "3", std::nullopt});
      expect_at_any_split(cx.read_csv<long>(path, {.header = true}), {1, 3});
    }
  });
}

TEST(Csv, AnEmptyFileOrALoneHeaderHasNoRows) {
  with_folder([](const Context& cx, const SharedFolder& folder) {
    for (const char* bytes :
         {"", "\n\n", "\ufeff", "id,item,unit_price,day", "id,item,unit_price,day\r\n,,,\r\n"}) {
      expect_at_any_split(cx.read_csv<Sale>(folder.file("sales", bytes)), {});
    }
  });
}

TEST(Csv, AFieldOrARowPastItsLimitIsRefused) {
  with_folder([](const Context& cx, const SharedFolder& folder) {
    const auto error_for = [&](const std::string& bytes) {
      return error_of([&] {
        cx.read_csv<std::pair<long, Str>>(folder.file("long", "1,a\n2," + bytes)).count();
      });
    };
    EXPECT_EQ(error_for(std::string(16 << 20, 'x')), "no error");
    EXPECT_THAT(error_for(std::string((16 << 20) + 1, 'x')), HasSubstr("limit of 16 MiB"));
    EXPECT_THAT(error_for(std::string(3 << 20, ',') + 'x'), HasSubstr("has more than 1048576"));
    EXPECT_THAT(error_for(std::string(65 << 20, 'x')),
                HasSubstr("long:2: the line is longer than the limit of 64 MiB"));
  });
}

}  // namespace
}  // namespace hmr::test
