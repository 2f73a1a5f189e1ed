// Nested records and timestamps, through JSON, Parquet and Arrow streams.
#include <chrono>
#include <map>
#include <set>

#include <hmr/arrow.hpp>

#include "formats/reading.hpp"
#include "support/draw.hpp"

namespace hmr::test {
namespace {

using Micros = std::chrono::sys_time<std::chrono::microseconds>;

struct Parcel {
  std::string sku;
  int quantity;
  std::vector<std::string> tags;
  std::optional<std::vector<std::optional<int>>> sizes;

  static Parcel draw(Random& random) {
    Parcel parcel{std::string(random.draw<Str>()), 0, {}, {}};
    parcel.tags.resize(random.below(3), "é\"\n");
    fill(random, parcel.quantity, parcel.sizes);
    return parcel;
  }
  bool operator==(const Parcel&) const = default;
};

struct Shipment {
  long id;
  Micros placed;
  std::vector<Parcel> parcels;
  std::map<std::string, std::vector<double>> fees;
  std::optional<Parcel> gift;
  std::vector<std::vector<Micros>> scans;

  bool operator==(const Shipment&) const = default;
};

std::vector<Shipment> shipments(std::size_t count) {
  Random random(count);
  std::vector<Shipment> all(count);
  for (Shipment& each : all) {
    fill(random, each.id, each.placed, each.parcels, each.gift, each.scans);
    for (auto fees = random.below(3); fees != 0; --fees) {
      fill(random, each.fees[std::string(random.draw<Str>())]);
    }
  }
  return all;
}

TEST(Nested, ComesBackFromJsonParquetAndArrow) {
  const std::vector<Shipment> all = shipments(300);
  on_clusters_with_folder([&](const Context& cx, const SharedFolder& folder) {
    const auto records = cx.parallelize(all);
    records.write_jsonl(folder.path("a.jsonl"));
    EXPECT_TRUE(to_vector(cx.read_jsonl<Shipment>(folder.path("a.jsonl")).collect()) == all);

    ArrowArrayStream stream;
    records.to_arrow(&stream);
    EXPECT_THAT(to_vector(cx.from_arrow<Shipment>(&stream).collect()),
                testing::UnorderedElementsAreArray(all));
    EXPECT_EQ(stream.release, nullptr);

    if (!kHasFormats) GTEST_SKIP() << "run tools/add-formats";
    records.write_parquet(folder.path("a/"));
    EXPECT_TRUE(to_vector(cx.read_parquet<Shipment>(folder.path("a/")).collect()) == all);
  });
}

struct Basket {
  long id;
  std::vector<Parcel> parcels;

  bool operator==(const Basket&) const = default;
};

TEST(Nested, AnErrorNamesTheLineAndThePathOfTheField) {
  with_folder([](const Context& cx, const SharedFolder& folder) {
    const auto second_line = [&](const std::string& parcels) {
      return cx.read_jsonl<Basket>(folder.file(
          "a.jsonl", "{\"id\":1,\"parcels\":[]}\n{\"id\":2,\"parcels\":" + parcels + "}"));
    };
    const std::string good = R"({"tags":[],"sku":"a","quantity":1})";
    for (const auto& [parcels, message] : std::vector<std::pair<std::string, std::string>>{
             {"[" + good + R"(,{"sku":"a","quantity":1,"tags":["b",null]}])", "parcels[1].tags[1]"},
             {R"([{"sku":"a","quantity":3000000000,"tags":[]}])", "parcels[0].quantity"},
             {R"([{"quantity":1,"tags":[]}])", "parcels[0].sku"},
             {R"([{"sku":"a","sku":"b","quantity":1,"tags":[]}])", "twice"},
             {good, "parcels"}}) {
      expect_error_at_any_split(second_line(parcels), "a.jsonl:2: ");
      expect_error_at_any_split(second_line(parcels), message);
    }
  });
}

TEST(Nested, ASetHoldsEachElementOnce) {
  struct AsSet {
    std::set<std::vector<long>> routes;
  };
  struct AsList {
    std::vector<std::vector<long>> routes;
  };
  with_folder([](const Context& cx, const SharedFolder& folder) {
    const std::string path = folder.file("a.jsonl", R"({"routes":[[1],[1],[],[2,3],[]]})");
    ArrowArrayStream stream;
    cx.read_jsonl<AsList>(path).to_arrow(&stream);
    for (const auto& sets : {cx.read_jsonl<AsSet>(path), cx.from_arrow<AsSet>(&stream)}) {
      sets.write_jsonl(folder.path("b.jsonl"));
      EXPECT_EQ(read_file(folder.path("b.jsonl")), "{\"routes\":[[1],[],[2,3]]}\n");
    }
  });
}

TEST(Arrow, AWholeFloatKeepsAllItsDigitsInAnIntegerOrADecimal) {
  on_cluster_of(1, {}, [](const Context& cx) {
    ArrowArrayStream stream;
    cx.parallelize(std::vector{std::tuple(123456792.0F, 0x1p60, -123456792.0F, 0.1F)})
        .to_arrow(&stream);
    using Exact = std::tuple<long, long, Decimal<2>, Decimal<2>>;
    EXPECT_THAT(
        to_vector(cx.from_arrow<Exact>(&stream).collect()),
        testing::ElementsAre(Exact(123456792, 1L << 60, -123456792, Decimal<2>::from_units(10))));
  });
}

TEST(Arrow, ANestedEnumOverCharComesBack) {
  enum class Flag : char { kUnknown = 0, kAccepted = 'A', kReturned = 'R' };
  using Flags = std::vector<std::optional<Flag>>;
  on_cluster_of(1, {}, [](const Context& cx) {
    const std::vector<Flags> all{{Flag::kAccepted, std::nullopt, Flag::kReturned}};
    ArrowArrayStream stream;
    cx.parallelize(all).to_arrow(&stream);
    EXPECT_EQ(to_vector(cx.from_arrow<Flags>(&stream).collect()), all);
  });
}

struct Comment {
  int votes;
  std::vector<Comment> replies;
};

TEST(Nested, ARecursiveRecordIsReadToTheLimit) {
  with_folder([](const Context& cx, const SharedFolder& folder) {
    const auto thread = [&](std::size_t depth) {
      return cx.read_jsonl<Comment>(folder.file(
          "a.jsonl", repeated(R"({"votes":1,"replies":[)", depth) + repeated("]}", depth)));
    };
    thread(50).write_jsonl(folder.path("b.jsonl"));
    EXPECT_EQ(read_file(folder.path("b.jsonl")), read_file(folder.path("a.jsonl")) + "\n");
    EXPECT_THAT(error_of([&] { thread(100'000).count(); }), HasSubstr("limit of 200"));
  });
}

TEST(ReadJson, AnArrayIsReadAtAnySplit) {
  const std::vector<Basket> expected{{1, {{"],{\"\\", 2, {"}"}, {}}}}, {2, {}}, {3, {}}};
  const std::string text =
      "\357\273\277 [\r\n"
      R"({"id": 1, "parcels": [{"sku": "],{\"\\",
      "quantity": 2, "tags": ["}"]}]} , {"parcels":[],"id":2},{"id":3,"x":[[{}]],"parcels":[]}])"
      "\n";
  on_clusters_with_folder([&](const Context& cx, const SharedFolder& folder) {
    expect_at_any_split(cx.read_json<Basket>(folder.file("a.json", text)), expected);
    expect_at_any_split(cx.read_json<Basket>(folder.file("none.json", "[ ]")), {});
  });
}

TEST(ReadJson, NoDamagedArrayIsTaken) {
  with_folder([](const Context& cx, const SharedFolder& folder) {
    // Each # stands for a good row.
    for (std::string text : {"[#", "[#,", "[##]", "[#] x", "[#][#]", "[,#]", "#\n#", "[#}"}) {
      while (text.find('#') != std::string::npos)
        text.replace(text.find('#'), 1, R"({"id":1,"parcels":[]})");
      SCOPED_TRACE(text);
      expect_error_at_any_split(cx.read_json<Basket>(folder.file("a.json", text)), "a.json");
    }
  });
}

struct Arrival {
  Micros at;

  bool operator==(const Arrival&) const = default;
};

TEST(Timestamps, EveryFormOfIso8601IsTheSameInstant) {
  using namespace std::chrono;
  const Micros noon = sys_days(2024y / 2 / 29) + 12h + 500ms;
  with_folder([&](const Context& cx, const SharedFolder& folder) {
    const auto read = [&](const std::string& text) {
      return cx.read_csv<Arrival>(folder.file("a.csv", "at\n" + text));
    };
    for (const char* text :
         {"2024-02-29T12:00:00.5Z", "2024-02-29 12:00:00.500000000", "2024-02-29T17:30:00.5+05:30",
          "2024-02-29 04:00:00.5-08", "2024-03-01T01:00:00.5+1300"}) {
      EXPECT_EQ(to_vector(read(text).collect()), std::vector<Arrival>{{noon}}) << text;
    }
    for (const char* text :
         {"2023-02-29T12:00:00Z", "2024-02-29T25:00:00", "2024-02-29T12:00:00 CET",
          "02/03/2024 12:00", "20240229", "20240229120000"}) {
      EXPECT_THAT(error_of([&] { read(text).count(); }), HasSubstr("a.csv:2: ")) << text;
    }
    read("1969-12-31 23:59:59.25").write_csv(folder.path("b.csv"));
    EXPECT_EQ(read_file(folder.path("b.csv")), "at\n1969-12-31T23:59:59.250000Z\n");
  });
}

TEST(OptionalColumns, SomeFileMustHaveThem) {
  struct Guest {
    long id;
    std::optional<int> age;
  };
  on_clusters_with_folder([](const Context& cx, const SharedFolder& folder) {
    const std::string older = folder.file("a.csv", "id\n1\n");
    std::ignore = folder.file("b.csv", "age,id\n40,2\n");
    EXPECT_THAT(
        to_vector(cx.read_csv<Guest>(folder.path("*.csv")).collect()),
        testing::ElementsAre(testing::FieldsAre(1, std::nullopt), testing::FieldsAre(2, 40)));
    EXPECT_THAT(error_of([&] { cx.read_csv<Guest>(older).count(); }), HasSubstr("has no column"));
  });
}

TEST(Show, PrintsOneAlignedTable) {
  if (is_mpi_job()) return;  // the ranks of the cluster below share their standard output
  testing::internal::CaptureStdout();
  on_cluster_of(3, {}, [](const Context& cx) {
    cx.parallelize(std::vector{sales()[0], sales()[1], Sale{3, "a\n\033b", 1, {}}, sales()[0]})
        .show(3);
  });
  EXPECT_EQ(testing::internal::GetCapturedStdout(),
            "id  item      unit_price  day\n"
            "--  --------  ----------  ----------\n"
            " 1  tea             1.50  2024-01-02\n"
            " 2  café         1234.56  2024-12-31\n"
            " 3  a\\n\\x1bb        1.00  1970-01-01\n");
}

}  // namespace
}  // namespace hmr::test
