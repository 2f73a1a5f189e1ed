// Runs one of the 22 queries of TPC-H.
#include <array>

#include "queries.hpp"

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
  hmr::CommandLine("Prints the rows of a TPC-H query, with tabs between their fields.")
      .required("DIR", database.folder, "The folder of the tables, as .parquet, .tbl or .csv")
      .required("--query", query, "From 1 to 22")
      .option("-o", database.output, "The file to write; - is standard output")
      .parse(argc, argv);
  if (query < 1 || query > kQueries.size()) throw hmr::Error("--query must be from 1 to 22");
  kQueries.at(query - 1)(database);
}
