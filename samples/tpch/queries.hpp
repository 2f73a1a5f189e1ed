// The 22 queries, in their order, with the parameters of the validation run. Each prints its rows.
#pragma once

#include "database.hpp"

namespace tpch {

void pricing_summary(const Database& db);
void minimum_cost_supplier(const Database& db);
void shipping_priority(const Database& db);
void order_priority_checking(const Database& db);
void local_supplier_volume(const Database& db);
void forecasting_revenue_change(const Database& db);
void volume_shipping(const Database& db);
void national_market_share(const Database& db);
void product_type_profit(const Database& db);
void returned_item_reporting(const Database& db);
void important_stock(const Database& db);
void shipping_modes(const Database& db);
void customer_distribution(const Database& db);
void promotion_effect(const Database& db);
void top_supplier(const Database& db);
void parts_supplier_relationship(const Database& db);
void small_quantity_order_revenue(const Database& db);
void large_volume_customer(const Database& db);
void discounted_revenue(const Database& db);
void potential_part_promotion(const Database& db);
void suppliers_who_kept_orders_waiting(const Database& db);
void global_sales_opportunity(const Database& db);

}  // namespace tpch
