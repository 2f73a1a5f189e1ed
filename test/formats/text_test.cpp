// JSON Lines, FASTA and FASTQ, and compressed text of any kind.
#include <zlib.h>
#include <zstd.h>

#include <array>
#include <cmath>

#include "formats/reading.hpp"

namespace hmr::test {
namespace {

TEST(Jsonl, KeysAreFoundInAnyOrderAndSpelling) {
  const std::string bytes =
      "\ufeff"
      R"({"id": 1, "item": "tea", "unit_price": 1.5, "day": "2024-01-02"})"
      "\r\n\r\n"
      R"( {"unused": {"id": [9]}, "Day": "2024-12-31", "unitPrice": "1234.56", "item": "caf\u00e9", "id": 2e0})";
  on_clusters_with_folder([&](const Context& cx, const SharedFolder& folder) {
    expect_at_any_split(cx.read_jsonl<Sale>(folder.file("sales", bytes)), sales());
  });
}

TEST(Jsonl, AnotherKeyNeverStandsInForOneThatARowLacks) {
  struct Document {
    std::optional<long> id;
  };
  on_clusters_with_folder([](const Context& cx, const SharedFolder& folder) {
    const std::string both = R"({"_id": 7, "id": 2})";
    EXPECT_EQ(cx.read_jsonl<Document>(folder.file("a", both)).collect()[0].id, 2);
    expect_error_at_any_split(cx.read_jsonl<Document>(folder.file("b", both + "\n{\"_id\": 8}")),
                              "give '_id' a field of its own");
  });
}

TEST(Jsonl, AnAmbiguousDateNamesItsOption) {
  with_folder([](const Context& cx, const SharedFolder& folder) {
    const std::string path = folder.file("days", "\"02/01/24\"");
    EXPECT_THAT(error_of([&] { cx.read_jsonl<Date>(path).count(); }), HasSubstr("`date_order`"));
    expect_at_any_split(cx.read_jsonl<Date>(path, {DateOrder::kDayFirst, 1950}),
                        {Date(2024, 1, 2)});
    using Days = std::vector<Date>;
    const std::string list = folder.file("list", R"(["01.02.2024", "02.13.2024"])");
    EXPECT_THAT(error_of([&] { cx.read_jsonl<Days>(list).count(); }), HasSubstr("`date_order`"));
    expect_at_any_split(cx.read_jsonl<Days>(list, {DateOrder::kMonthFirst}),
                        {{Date(2024, 1, 2), Date(2024, 2, 13)}});
  });
}

TEST(Jsonl, AStringThatCouldBeTwoNumbersNamesItsOption) {
  using Nested = std::vector<std::optional<double>>;
  with_folder([](const Context& cx, const SharedFolder& folder) {
    const std::string flat = folder.file("flat", "\"1,234.5\"\n1.659\n\"1,659\"");
    const std::string nested = folder.file("nested", R"(["1,659"])");
    const auto doubt = HasSubstr("could be 1659 or 1.659: set the option `decimal_mark`");
    EXPECT_THAT(error_of([&] { cx.read_jsonl<double>(flat).count(); }), doubt);
    EXPECT_THAT(error_of([&] { cx.read_jsonl<Decimal<3>>(flat).count(); }), doubt);
    EXPECT_THAT(error_of([&] { cx.read_jsonl<Nested>(nested).count(); }), doubt);
    expect_at_any_split(cx.read_jsonl<double>(flat, {.decimal_mark = '.'}), {1234.5, 1.659, 1659});
    EXPECT_THAT(error_of([&] { cx.read_jsonl<double>(flat, {.decimal_mark = ','}).count(); }),
                HasSubstr("as text"));
    EXPECT_THAT(error_of([&] { cx.read_jsonl<double>(folder.file("comma", "\"1,5\"")).count(); }),
                HasSubstr("'1,5' is not a 64-bit float"));
  });
}

TEST(Jsonl, ABadLineIsNamedOrSkipped) {
  struct Numbered {
    int id;
  };
  with_folder([](const Context& cx, const SharedFolder& folder) {
    for (const std::string line :
         {R"({"id": 1)", R"({"id": 1} {"id": 2})", R"({"id": null})", R"({"di": 1})",
          R"({"id": "x"})", R"({"id": 1.5})", R"({"id": 1, "id": 2})", R"([{"id": 1}])",
          R"({"id": 3000000000})"}) {
      const std::string path = folder.file("ids", "{\"id\": 1}\n" + line + "\n{\"id\": 1}\n");
      EXPECT_THAT(error_of([&] { cx.read_jsonl<Numbered>(path).count(); }), HasSubstr("ids:2: "))
          << line;
      const Counter bad(cx);
      EXPECT_EQ(cx.read_jsonl<Numbered>(path, {.bad_rows = BadRows::skip(bad)}).count(), 2);
      EXPECT_EQ(bad.value(), 1);
    }
  });
}

TEST(Jsonl, TakesPythonsNumbersThatAreNotFinite) {
  struct Step {
    double loss;
  };
  with_folder([](const Context& cx, const SharedFolder& folder) {
    const std::vector<Step> steps = cx.read_jsonl<Step>(folder.file("steps", R"({"loss": NaN}
{"l": NaN, "other": [NaN], "loss": Infinity }
{"loss":-Infinity})"))
                                        .collect();
    ASSERT_EQ(steps.size(), 3);
    EXPECT_TRUE(std::isnan(steps[0].loss));
    EXPECT_EQ(steps[1].loss, HUGE_VAL);
    EXPECT_EQ(steps[2].loss, -HUGE_VAL);

    const std::string deep =
        R"({"loss":1,"l":)" + repeated(R"({"":)", 50'000) + "2" + repeated("}", 50'001);
    EXPECT_EQ(cx.read_jsonl<Step>(folder.file("deep", deep)).collect()[0].loss, 1);
    expect_error_at_any_split(cx.read_jsonl<Step>(folder.file("deep", deep.substr(0, 200))),
                              "deep:1: ");
  });
}

struct Size {
  int w;
  int h;

  bool operator==(const Size&) const = default;
};

struct Hints {
  std::optional<int> rank;

  bool operator==(const Hints&) const = default;
};

struct Item {
  long sku;
  std::optional<Size> size;
  std::optional<Hints> hints;

  bool operator==(const Item&) const = default;
};

TEST(Jsonl, ANestedStructMayBeOptional) {
  with_folder([](const Context& cx, const SharedFolder& folder) {
    const std::vector<Item> items{{7, {}, {}}, {8, Size{2, 3}, Hints{}}, {9, {}, Hints{1}}};
    const auto read = cx.read_jsonl<Item>(folder.file("items", R"({"sku":7}
{"sku":8,"Size":{"w":2,"h":3},"hints":{}}
{"sku":9,"size":{"w":null,"h":null},"hints":{"rank":1}})"));
    expect_at_any_split(read, items);
    read.write_jsonl(folder.path("out"));
    EXPECT_EQ(read_file(folder.path("out")), R"({"sku":7,"size":null,"hints":null}
{"sku":8,"size":{"w":2,"h":3},"hints":{"rank":null}}
{"sku":9,"size":null,"hints":{"rank":1}}
)");
    expect_at_any_split(cx.read_jsonl<Item>(folder.path("out")), items);
    for (const std::string size : {R"({"w":2})", R"({"w":2,"h":null})", R"({"width":2})", "5"}) {
      expect_error_at_any_split(
          cx.read_jsonl<Item>(folder.file("bad", R"({"sku":7,"size":)" + size + "}")),
          "bad:1: key 'size");
    }
    EXPECT_THAT(error_of([&] { cx.read_csv<Item>("any").count(); }),
                HasSubstr("the optional around 'hints.rank' holds only optionals"));
  });
}

using Read = std::array<std::string, 3>;

std::vector<Read> reads_of(const Context& cx, const std::string& path, std::size_t split) {
  return cx.read_sequences(path)
      .with({.split_bytes = split})
      .map([](const Sequence& each) {
        return Read{std::string(each.name), std::string(each.bases), std::string(each.quality)};
      })
      .collect();
}

TEST(Sequences, FastaAndFastqAreReadAtAnySplitSize) {
  on_clusters_with_folder([](const Context& cx, const SharedFolder& folder) {
    const std::string fasta =
        folder.file("fasta", "; old\n>one a\r\nAC\r\ngt \r\n\r\n>empty\n>two\nNNA");
    // Qualities may start as a record and as its third line do.
    const std::string fastq =
        folder.file("fastq", "@a\nACG\n+\n@@+\n@b\nTT\n+b\n+@\n\n@c\n\n+\n\n@d\nA\n+\n@\n");
    for (const std::size_t split : {1, 2, 3, 5, 9, 1000}) {
      EXPECT_EQ(reads_of(cx, fasta, split),
                (std::vector<Read>{{"one a", "ACgt", ""}, {"empty", "", ""}, {"two", "NNA", ""}}));
      EXPECT_EQ(reads_of(cx, fastq, split),
                (std::vector<Read>{
                    {"a", "ACG", "@@+"}, {"b", "TT", "+@"}, {"c", "", ""}, {"d", "A", "@"}}));
    }
  });
}

TEST(Sequences, FastqMayBeWrapped) {
  // The qualities of `y` look like a whole record.
  const std::string tricky = "@y\nACG\nACG\nACG\nACG\n+\n@II\nIII\n+II\nIII\n";
  const std::string wrapped = "@x\nTTG\nCA\n+\nFFF\n@F\n";
  const Read x{"x", "TTGCA", "FFF@F"};
  const Read y{"y", "ACGACGACGACG", "@IIIII+IIIII"};
  const Read plain{"p", std::string(40'000, 'A'), std::string(40'000, '@')};
  const std::string four_lines = "@p\n" + plain[1] + "\n+\n" + plain[2] + "\n";
  with_folder([&](const Context& cx, const SharedFolder& folder) {
    for (const std::size_t split : {5, 13, 1 << 20}) {
      EXPECT_EQ(reads_of(cx, folder.file("reads", wrapped + tricky + "@z\nAC\n+\nI\n@"), split),
                (std::vector<Read>{x, y, {"z", "AC", "I@"}}));
      EXPECT_EQ(reads_of(cx, folder.file("reads", repeated(tricky, 4000)), split),
                std::vector<Read>(4000, y));
      EXPECT_EQ(reads_of(cx, folder.file("reads", four_lines + repeated(wrapped, 3)), split),
                (std::vector<Read>{plain, x, x, x}));
      EXPECT_THAT(error_of([&] { reads_of(cx, folder.file("reads", four_lines + tricky), split); }),
                  HasSubstr("reads:11: these wrapped qualities look like a record"));
    }
  });
}

TEST(Sequences, DamageIsNamedAtAnySplitSize) {
  const std::string good = "@a\nAC\n+\nII\n";
  with_folder([&](const Context& cx, const SharedFolder& folder) {
    for (const auto& [bytes, message] : std::vector<std::pair<std::string, std::string>>{
             {"ACGT\n", "reads:1: expected FASTA"},
             {">a\nAC\n12 GT\n", "reads:3: expected the letters"},
             {(good + "@b\nAC\n+\nI\n").append(good), "reads:8: expected 2 qualities"},
             {(good + "b\nAC\n+\nII\n").append(good), "reads:5: expected a FASTQ record"},
             {good + "@b\nAC\n", "reads is cut short"}}) {
      const std::string path = folder.file("reads", bytes);
      for (const std::size_t split : {1, 4, 1000}) {
        EXPECT_THAT(error_of([&] { reads_of(cx, path, split); }), HasSubstr(message));
      }
    }
  });
}

std::string gzipped(std::string text) {
  z_stream stream{};
  deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

std::string in_zstd(const std::string& text) {
  std::string packed(ZSTD_compressBound(text.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), text.data(), text.size(), 1));
  return packed;
}

TEST(Archives, AreKnownByTheirContentAndMayBeJoined) {
  std::string numbers;
  for (int i = 0; i < 100'000; ++i) numbers += std::to_string(i) + "\n";
  const std::string gzip =
      gzipped(numbers.substr(0, 1001)) + gzipped("") + gzipped(numbers.substr(1001));
  const std::string zstd = in_zstd(numbers.substr(0, 1001)) + in_zstd(numbers.substr(1001));
  on_clusters({}, [&](const Context& cx) {
    const SharedFolder folder(cx);
    const std::vector paths{folder.file("a.txt", gzip), folder.file("b.gz", numbers),
                            folder.file("c.gz", zstd)};
    EXPECT_EQ(cx.read_csv<long>(paths).sum(), 3 * 4'999'950'000);
    EXPECT_EQ(cx.read_table<int>(paths).count(), 300'000);
    EXPECT_EQ(cx.read_lines(paths).take(100'002)[100'001], "1");
  });
}

TEST(Archives, OneThatIsCutShortOrDamagedIsAnErrorEvenIfBadRowsAreSkipped) {
  const std::string text = "1\n22\n333\n";
  with_folder([&](const Context& cx, const SharedFolder& folder) {
    const Counter bad(cx);
    const auto error_for = [&](const std::string& bytes) {
      return error_of([&] {
        cx.read_csv<long>(folder.file("packed", bytes), {.bad_rows = BadRows::skip(bad)}).count();
      });
    };
    for (const std::string& packed : {gzipped(text), in_zstd(text)}) {
      for (std::size_t size = 4; size < packed.size(); ++size) {
        EXPECT_THAT(error_for(packed.substr(0, size)), HasSubstr("packed is cut short")) << size;
      }
      EXPECT_THAT(error_for(packed + "and more"), HasSubstr("packed is damaged"));
    }
    EXPECT_THAT(error_for("PK\3\4 a workbook"), HasSubstr("cannot be read as zip"));
  });
}

}  // namespace
}  // namespace hmr::test
