// `timed_tables read PATH` reads nested orders. `timed_tables JOB KEYS` summarizes pairs, with
// hmr::agg or by hand.
#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <map>
#include <string>
#include <vector>

#include <hmr/hmr.hpp>

#include "timing.hpp"

namespace {

namespace agg = hmr::agg;

struct Line {
  hmr::Str sku;
  int quantity;
  std::vector<std::string> tags;
};

struct Address {
  hmr::Str city;
  long zip;
};

struct Order {
  long id;
  std::chrono::sys_time<std::chrono::microseconds> placed;
  std::vector<Line> lines;
  std::map<std::string, long> fees;
  std::optional<Address> gift_to;
};

// The sum depends on every field.
std::array<long, 1> checksum(const hmr::Dataset<Order>& orders) {
  return {orders
              .map([](const Order& order) {
                long sum = order.id + order.placed.time_since_epoch().count() % 1000;
                for (const Line& line : order.lines) {
                  sum += std::ssize(line.sku) + line.quantity;
                  for (const std::string& tag : line.tags) sum += std::ssize(tag);
                }
                for (const auto& [name, cents] : order.fees) sum += std::ssize(name) + cents;
                return order.gift_to ? sum + std::ssize(order.gift_to->city) + order.gift_to->zip
                                     : sum;
              })
              .sum()};
}

struct Sale {
  long cents, days;
};
using Sales = hmr::Dataset<std::pair<long, Sale>>;

template <class Rows>
std::array<long, 1> total(const Rows& rows) {
  return {rows.values()
              .map([] HMR_FN(const auto& row) {
                return std::apply(
                    [](auto... field) {
                      return (std::lround(1000 * static_cast<double>(field)) + ...);
                    },
                    row);
              })
              .sum()};
}

auto summary(const Sales& sales) {
  return total(sales.summarize_by_key(agg::count(), agg::sum(&Sale::cents), agg::max(&Sale::cents),
                                      agg::mean(&Sale::days)));
}

auto summary_by_hand(const Sales& sales) {
  struct Sums {
    long count, cents, most, days;
  };
  return total(sales
                   .map_values([] HMR_FN(const Sale& sale) {
                     return Sums{1, sale.cents, sale.cents, sale.days};
                   })
                   .reduce_by_key([] HMR_FN(const Sums& a, const Sums& b) {
                     return Sums{a.count + b.count, a.cents + b.cents, std::max(a.most, b.most),
                                 a.days + b.days};
                   })
                   .map_values([] HMR_FN(const Sums& all) {
                     return std::tuple(
                         all.count, all.cents, all.most,
                         static_cast<double>(all.days) / static_cast<double>(all.count));
                   }));
}

auto median(const Sales& sales) { return total(sales.summarize_by_key(agg::median(&Sale::days))); }

auto median_by_hand(const Sales& sales) {
  return total(sales.map_values(&Sale::days).group_by_key().map_values([](const auto& group) {
    std::vector<long> days(group.begin(), group.end());
    const auto upper = days.begin() + std::ssize(days) / 2;
    std::ranges::nth_element(days, upper);
    const long lower = days.size() % 2 != 0 ? *upper : *std::max_element(days.begin(), upper);
    return std::tuple(static_cast<double>(lower + *upper) / 2);
  }));
}

}  // namespace

int main(int argc, char** argv) {
  const hmr::Context cx(argc, argv);
  const std::string job = argv[1];
  const std::string argument = argv[2];
  if (job == "read") {
    print_timed(cx.is_root(), [&] {
      return checksum(argument.ends_with(".parquet") ? cx.read_parquet<Order>(argument)
                      : argument.ends_with(".json")  ? cx.read_json<Order>(argument)
                                                     : cx.read_jsonl<Order>(argument));
    });
    return 0;
  }
  const Sales sales = cx.range(0, 30'000'000)
                          .map([keys = std::stoul(argument)] HMR_FN(long i) {
                            const auto mixed = static_cast<unsigned long>(i) * 0x9e3779b97f4a7c15;
                            const auto bits = (mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9 >> 8;
                            return std::pair(static_cast<long>(bits % keys),
                                             Sale{i % 9973, static_cast<long>(bits >> 46)});
                          })
                          .cache();
  sales.count();
  const std::map jobs{std::pair(std::string("summary"), &summary),
                      {"summary_by_hand", summary_by_hand},
                      {"median", median},
                      {"median_by_hand", median_by_hand}};
  print_timed(cx.is_root(), [&] { return jobs.at(job)(sales); });
}
