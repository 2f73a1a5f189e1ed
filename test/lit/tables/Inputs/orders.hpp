// The record that the tests exchange with other tools.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <hmr/hmr.hpp>

struct Line {
  std::string sku;
  std::optional<int> quantity;
  std::vector<std::vector<std::string>> tags;
};

struct Address {
  std::string city;
  std::optional<long> zip;
};

struct Order {
  long id;
  std::chrono::sys_time<std::chrono::microseconds> placed;
  hmr::Decimal<2> price;
  std::optional<hmr::Date> due;
  std::vector<Line> lines;
  std::map<std::string, double> fees;
  std::optional<Address> gift_to;
  std::optional<std::string> shop;
  int year;
};

// A path names its format. One that ends with a slash is partitioned.
inline hmr::Dataset<Order> read_orders(const hmr::Context& cx, const std::string& path) {
  if (hmr::Str(path).contains("parquet")) return cx.read_parquet<Order>(path);
  return path.ends_with(".json") ? cx.read_json<Order>(path) : cx.read_jsonl<Order>(path);
}

inline void write_orders(const hmr::Dataset<Order>& orders, const std::string& path) {
  hmr::FolderOutput options;
  if (path.ends_with('/')) options = {.partition_by = {"year", "shop"}, .overwrite = true};
  if (hmr::Str(path).contains("parquet")) return orders.write_parquet(path, options);
  orders.write_jsonl(path, options);
}
