// The tables of TPC-H, each as one struct with all its columns. hmrc works out which of them a
// query needs. Money is exact.
#pragma once

#include <any>
#include <filesystem>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <hmr/hmr.hpp>

namespace tpch {

namespace agg = hmr::agg;
using hmr::Date;
using hmr::Descending;
using hmr::Str;
using Money = hmr::Decimal<2>;
using Total = hmr::WideDecimal<2>;
using Revenue = hmr::WideDecimal<4>;

struct Item {
  long l_orderkey, l_partkey, l_suppkey;
  int l_linenumber;
  Money l_quantity, l_extendedprice, l_discount, l_tax;
  char l_returnflag, l_linestatus;
  Date l_shipdate, l_commitdate, l_receiptdate;
  Str l_shipinstruct, l_shipmode, l_comment;

  [[nodiscard]] hmr::Decimal<4> revenue() const { return l_extendedprice * (1 - l_discount); }
  [[nodiscard]] bool is_late() const { return l_commitdate < l_receiptdate; }
};

struct Order {
  long o_orderkey, o_custkey;
  char o_orderstatus;
  Money o_totalprice;
  Date o_orderdate;
  Str o_orderpriority, o_clerk;
  int o_shippriority;
  Str o_comment;
};

struct Customer {
  long c_custkey;
  Str c_name, c_address;
  long c_nationkey;
  Str c_phone;
  Money c_acctbal;
  Str c_mktsegment, c_comment;
};

struct Part {
  long p_partkey;
  Str p_name, p_mfgr, p_brand, p_type;
  int p_size;
  Str p_container;
  Money p_retailprice;
  Str p_comment;
};

struct Offer {
  long ps_partkey, ps_suppkey;
  int ps_availqty;
  Money ps_supplycost;
  Str ps_comment;
};

struct Supplier {
  long s_suppkey;
  Str s_name, s_address;
  long s_nationkey;
  Str s_phone;
  Money s_acctbal;
  Str s_comment;
};

struct Nation {
  long n_nationkey;
  Str n_name;
  long n_regionkey;
  Str n_comment;
};

struct Region {
  long r_regionkey;
  Str r_name, r_comment;
};

template <class Row>
using ByKey = hmr::Dataset<std::pair<long, Row>>;

struct Database {
  const hmr::Context& cx;
  std::string folder;
  std::string output;
  bool caches_tables = false;
  mutable std::map<std::string, std::any> cached{};

  [[nodiscard]] hmr::Dataset<Item> items() const { return read<Item>("lineitem"); }
  [[nodiscard]] hmr::Dataset<Order> orders() const { return read<Order>("orders"); }
  [[nodiscard]] hmr::Dataset<Customer> customers() const { return read<Customer>("customer"); }
  [[nodiscard]] hmr::Dataset<Part> parts() const { return read<Part>("part"); }
  [[nodiscard]] hmr::Dataset<Offer> offers() const { return read<Offer>("partsupp"); }
  [[nodiscard]] hmr::Dataset<Supplier> suppliers() const { return read<Supplier>("supplier"); }
  [[nodiscard]] hmr::Dataset<Nation> nations() const { return read<Nation>("nation"); }

  // What many queries share. Each gives rows by their primary key.
  [[nodiscard]] ByKey<Nation> all_nations() const;
  [[nodiscard]] ByKey<Nation> nations_named(Str one, Str other = {}) const;
  [[nodiscard]] ByKey<Nation> nations_in(Str region) const;
  [[nodiscard]] ByKey<std::pair<Supplier, Nation>> suppliers_of(const ByKey<Nation>& some) const;
  [[nodiscard]] ByKey<std::pair<Customer, Nation>> customers_of(const ByKey<Nation>& some) const;
  // From the first day up to the other, excluding that.
  [[nodiscard]] hmr::Dataset<Order> orders_placed(Date from, Date until) const;
  [[nodiscard]] hmr::Dataset<Item> items_shipped(Date from, Date until) const;

  template <class Rows>
  void print(const Rows& rows) const {
    cx.parallelize(std::vector(rows.begin(), rows.end())).write_tsv(output);
  }

  template <class Row>
  [[nodiscard]] hmr::Dataset<Row> read(const std::string& table) const {
    if (!caches_tables) return read_file<Row>(table);
    if (!cached.contains(table)) cached[table] = read_file<Row>(table).cache();
    return std::any_cast<hmr::Dataset<Row>>(cached[table]);
  }

  template <class Row>
  [[nodiscard]] hmr::Dataset<Row> read_file(const std::string& table) const {
    const std::string stem = folder + "/" + table;
    if (std::filesystem::exists(stem + ".parquet")) return cx.read_parquet<Row>(stem + ".parquet");
    for (const std::string ending :
         {".tbl", ".tbl.gz", ".tbl.zst", ".csv", ".csv.gz", ".csv.zst"}) {
      if (!std::filesystem::exists(stem + ending)) continue;
      return cx.read_csv<Row>(stem + ending, {.header = ending.starts_with(".csv"), .trim = false});
    }
    throw hmr::Error("there is no " + stem + ".parquet, .tbl or .csv");
  }
};

}  // namespace tpch
