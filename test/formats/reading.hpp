// Reads bytes as a file, however that is split.
#pragma once

#include <gmock/gmock.h>

#include <optional>
#include <string>
#include <vector>

#include "support/cluster.hpp"

namespace hmr::test {

using testing::HasSubstr;

struct Sale {
  long id;
  std::string item;
  Decimal<2> unit_price;
  Date day;

  bool operator==(const Sale&) const = default;
};

inline const std::vector<Sale>& sales() {
  static const std::vector<Sale> all{
      {1, "tea", Decimal<2>::from_units(150), Date(2024, 1, 2)},
      {2, "café", Decimal<2>::from_units(123456), Date(2024, 12, 31)}};
  return all;
}

// On one rank, which is enough for what does not depend on the splits.
inline void with_folder(const std::function<void(const Context&, const SharedFolder&)>& body) {
  on_cluster_of(1, {}, [&](const Context& cx) { body(cx, SharedFolder(cx)); });
}

inline void on_clusters_with_folder(
    const std::function<void(const Context&, const SharedFolder&)>& body) {
  on_clusters({{.threads = 2, .split_bytes = 3000}, kTiny},
              [&](const Context& cx) { body(cx, SharedFolder(cx)); });
}

template <class T>
void expect_at_any_split(const Dataset<T>& records, const std::vector<T>& expected) {
  for (const std::size_t bytes : {1, 7, 64, 1 << 20}) {
    EXPECT_EQ(to_vector(records.with({.split_bytes = bytes}).collect()), expected)
        << "in splits of " << bytes;
  }
}

template <class T>
void expect_error_at_any_split(const Dataset<T>& records, const std::string& message) {
  for (const std::size_t bytes : {1, 7, 1 << 20}) {
    EXPECT_THAT(error_of([&] { records.with({.split_bytes = bytes}).count(); }), HasSubstr(message))
        << "in splits of " << bytes;
  }
}

inline std::string repeated(const std::string& text, std::size_t times) {
  std::string all;
  for (; times != 0; --times) all += text;
  return all;
}

#ifdef HMR_HAS_FORMATS
inline constexpr bool kHasFormats = true;
#else
inline constexpr bool kHasFormats = false;
#endif

}  // namespace hmr::test
