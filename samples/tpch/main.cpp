// Runs one of the 22 queries of TPC-H, or times them over cached tables.
#include <algorithm>
#include <array>
#include <chrono>
#include <iostream>

#include "queries.hpp"

namespace {

// The first two runs fill the caches and teach the planner, and are not timed.
double median_seconds(void (*query)(const tpch::Database&), const tpch::Database& database,
                      std::size_t rounds) {
  query(database);
  query(database);
  std::vector<double> seconds(rounds);
  for (double& each : seconds) {
    const auto start = std::chrono::steady_clock::now();
    query(database);
    each = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(seconds);
  return seconds[rounds / 2];
}

}  // namespace

int main(int argc, char** argv) {
  using namespace tpch;
  constexpr std::array kQueries{pricing_summary,
                                minimum_cost_supplier,
                                shipping_priority,
                                order_priority_checking,
                                local_supplier_volume,
                                forecasting_revenue_change,
                                volume_shipping,
                                national_market_share,
                                product_type_profit,
                                returned_item_reporting,
                                important_stock,
                                shipping_modes,
                                customer_distribution,
                                promotion_effect,
                                top_supplier,
                                parts_supplier_relationship,
                                small_quantity_order_revenue,
                                large_volume_customer,
                                discounted_revenue,
                                potential_part_promotion,
                                suppliers_who_kept_orders_waiting,
                                global_sales_opportunity};

  const hmr::Context cx(argc, argv);
  Database database{cx, {}, "-"};
  std::size_t query = 0;
  std::size_t rounds = 0;
  hmr::CommandLine("Prints the rows of a TPC-H query, with tabs between their fields.")
      .required("DIR", database.folder, "The folder of the tables, as .parquet, .tbl or .csv")
      .option("--query", query, "From 1 to 22")
      .option("--rounds", rounds,
              "Cache the tables, and time so many runs of the query, or of each")
      .option("-o", database.output, "The file to write; - is standard output")
      .parse(argc, argv);
  if ((query < 1 && rounds == 0) || query > kQueries.size()) {
    throw hmr::Error("--query must be from 1 to 22");
  }
  if (rounds == 0) {
    kQueries.at(query - 1)(database);
    return 0;
  }
  database.caches_tables = true;
  for (std::size_t each = 1; each <= kQueries.size(); ++each) {
    if (query != 0 && each != query) continue;
    const double seconds = median_seconds(kQueries.at(each - 1), database, rounds);
    if (cx.is_root()) std::cerr << "query " << each << ": " << seconds << " s\n";
  }
}
