#include <climits>

#include "queries.hpp"

namespace tpch {

void shipping_modes(const Database& db) {
  using Counts = std::pair<long, long>;
  db.items()
      .filter([] HMR_FN(const Item& item) {
        return (item.l_shipmode == "MAIL" || item.l_shipmode == "SHIP") &&
               item.l_commitdate < item.l_receiptdate && item.l_shipdate < item.l_commitdate &&
               item.l_receiptdate >= Date(1994, 1, 1) && item.l_receiptdate < Date(1995, 1, 1);
      })
      .join_on(db.orders(), &Item::l_orderkey, &Order::o_orderkey)
      .map([] HMR_FN(const std::pair<Item, Order>& each) {
        const Str priority = each.second.o_orderpriority;
        const bool is_high = priority == "1-URGENT" || priority == "2-HIGH";
        return std::pair(each.first.l_shipmode, is_high ? Counts(1, 0) : Counts(0, 1));
      })
      .reduce_by_key(hmr::plus)
      .sort_by_key()
      .write_tsv(db.output);
}

void customer_distribution(const Database& db) {
  const auto counts = db.orders()
                          .filter([] HMR_FN(const Order& order) {
                            return !hmr::like(order.o_comment, "%special%requests%");
                          })
                          .key_by(&Order::o_custkey)
                          .count_by_key();
  db.customers()
      .key_by(&Customer::c_custkey)
      .left_join(counts)
      .values()
      .key_by([] HMR_FN(const auto& each) { return each.second.value_or(0); })
      .count_by_key()
      .sort_by([](const auto& row) { return Descending{std::pair(row.second, row.first)}; })
      .write_tsv(db.output);
}

void promotion_effect(const Database& db) {
  const auto [promoted, all] =
      db.items_shipped({1995, 9, 1}, {1995, 10, 1})
          .join_on(db.parts(), &Item::l_partkey, &Part::p_partkey)
          .summarize(agg::sum([] HMR_FN(const auto& each) {
                       return each.second.p_type.starts_with("PROMO") ? each.first.revenue() : 0;
                     }),
                     agg::sum([] HMR_FN(const auto& each) { return each.first.revenue(); }));
  db.print(std::vector{100 * static_cast<double>(promoted) / static_cast<double>(all)});
}

void top_supplier(const Database& db) {
  const auto revenues =
      db.items_shipped({1996, 1, 1}, {1996, 4, 1})
          .map([] HMR_FN(const Item& item) { return std::pair(item.l_suppkey, item.revenue()); })
          .reduce_by_key(hmr::plus)
          .cache();
  const auto most = revenues.values().max().value_or(0);
  db.suppliers()
      .key_by(&Supplier::s_suppkey)
      .join(revenues.filter([most] HMR_FN(const auto& each) { return each.second == most; }))
      .map_values([] HMR_FN(const auto& each) {
        const auto& [supplier, revenue] = each;
        return std::tuple(supplier.s_name, supplier.s_address, supplier.s_phone, revenue);
      })
      .sort_by_key()
      .write_tsv(db.output);
}

void parts_supplier_relationship(const Database& db) {
  const auto parts = db.parts().filter([] HMR_FN(const Part& part) {
    const int size = part.p_size;
    return part.p_brand != "Brand#45" && !part.p_type.starts_with("MEDIUM POLISHED") &&
           (size == 49 || size == 14 || size == 23 || size == 45 || size == 19 || size == 3 ||
            size == 36 || size == 9);
  });
  const auto blamed = db.suppliers().filter([] HMR_FN(const Supplier& each) {
    return hmr::like(each.s_comment, "%Customer%Complaints%");
  });
  db.offers()
      .anti_join_on(blamed, &Offer::ps_suppkey, &Supplier::s_suppkey)
      .join_on(parts, &Offer::ps_partkey, &Part::p_partkey)
      .map([] HMR_FN(const std::pair<Offer, Part>& each) {
        const auto& [offer, part] = each;
        return std::pair(std::tuple(part.p_brand, part.p_type, part.p_size), offer.ps_suppkey);
      })
      .summarize_by_key(agg::count_distinct())
      .sort_by([](const auto& row) { return std::pair(Descending{row.second}, row.first); })
      .write_tsv(db.output);
}

void small_quantity_order_revenue(const Database& db) {
  const auto boxes = db.parts().filter([] HMR_FN(const Part& part) {
    return part.p_brand == "Brand#23" && part.p_container == "MED BOX";
  });
  const auto items = db.items().key_by(&Item::l_partkey).semi_join(boxes.key_by(&Part::p_partkey));
  const auto [lost] = items.join(items.summarize_by_key(agg::sum(&Item::l_quantity), agg::count()))
                          .values()
                          .filter([] HMR_FN(const auto& each) {
                            const auto& [sum, count] = each.second;
                            return Total(each.first.l_quantity) * 5 * count < sum;
                          })
                          .keys()
                          .summarize(agg::sum(&Item::l_extendedprice));
  db.print(std::vector{static_cast<double>(lost) / 7});
}

void large_volume_customer(const Database& db) {
  const auto large =
      db.items()
          .map([] HMR_FN(const Item& item) { return std::pair(item.l_orderkey, item.l_quantity); })
          .reduce_by_key(hmr::plus)
          .filter([] HMR_FN(const std::pair<long, Money>& each) { return each.second > 300; });
  db.print(
      db.orders()
          .key_by(&Order::o_orderkey)
          .join(large)
          .values()
          .key_by([] HMR_FN(const std::pair<Order, Money>& each) { return each.first.o_custkey; })
          .join(db.customers().key_by(&Customer::c_custkey))
          .map([] HMR_FN(const auto& match) {
            const auto& [order, quantity] = match.second.first;
            return std::tuple(match.second.second.c_name, match.first, order.o_orderkey,
                              order.o_orderdate, order.o_totalprice, quantity);
          })
          .top_k(100, [](const auto& row) {
            return std::pair(get<4>(row), Descending{std::pair(get<3>(row), get<2>(row))});
          }));
}

void discounted_revenue(const Database& db) {
  db.print(std::vector{
      db.items()
          .filter([] HMR_FN(const Item& item) {
            return (item.l_shipmode == "AIR" || item.l_shipmode == "AIR REG") &&
                   item.l_shipinstruct == "DELIVER IN PERSON";
          })
          .join_on(db.parts(), &Item::l_partkey, &Part::p_partkey)
          .filter([] HMR_FN(const std::pair<Item, Part>& each) {
            const Money quantity = each.first.l_quantity;
            const Part& part = each.second;
            const Str in = part.p_container;
            return (part.p_brand == "Brand#12" &&
                    (in == "SM CASE" || in == "SM BOX" || in == "SM PACK" || in == "SM PKG") &&
                    quantity >= 1 && quantity <= 11 && part.p_size >= 1 && part.p_size <= 5) ||
                   (part.p_brand == "Brand#23" &&
                    (in == "MED BAG" || in == "MED BOX" || in == "MED PKG" || in == "MED PACK") &&
                    quantity >= 10 && quantity <= 20 && part.p_size >= 1 && part.p_size <= 10) ||
                   (part.p_brand == "Brand#34" &&
                    (in == "LG CASE" || in == "LG BOX" || in == "LG PACK" || in == "LG PKG") &&
                    quantity >= 20 && quantity <= 30 && part.p_size >= 1 && part.p_size <= 15);
          })
          .map([] HMR_FN(const std::pair<Item, Part>& each) { return each.first.revenue(); })
          .sum()});
}

void potential_part_promotion(const Database& db) {
  const auto forest =
      db.parts().filter([] HMR_FN(const Part& part) { return part.p_name.starts_with("forest"); });
  const auto shipped =
      db.items_shipped({1994, 1, 1}, {1995, 1, 1})
          .map([] HMR_FN(const Item& item) {
            return std::pair(std::pair(item.l_partkey, item.l_suppkey), item.l_quantity);
          })
          .reduce_by_key(hmr::plus);
  const auto in_excess = db.offers()
                             .semi_join_on(forest, &Offer::ps_partkey, &Part::p_partkey)
                             .key_by([] HMR_FN(const Offer& offer) {
                               return std::pair(offer.ps_partkey, offer.ps_suppkey);
                             })
                             .join(shipped)
                             .values()
                             .filter([] HMR_FN(const std::pair<Offer, Money>& each) {
                               return 2 * each.first.ps_availqty > each.second;
                             })
                             .keys()
                             .key_by(&Offer::ps_suppkey);
  db.suppliers_of(db.nations_named("CANADA"))
      .semi_join(in_excess)
      .map([] HMR_FN(const auto& match) {
        return std::pair(match.second.first.s_name, match.second.first.s_address);
      })
      .sort()
      .write_tsv(db.output);
}

void suppliers_who_kept_orders_waiting(const Database& db) {
  // The least and the greatest supplier of all an order's items, and of its late ones.
  const auto by_order =
      db.items()
          .key_by(&Item::l_orderkey)
          .summarize_by_key(agg::min(&Item::l_suppkey), agg::max(&Item::l_suppkey),
                            agg::min([] HMR_FN(const Item& item) {
                              return item.is_late() ? item.l_suppkey : LONG_MAX;
                            }),
                            agg::max([] HMR_FN(const Item& item) {
                              return item.is_late() ? item.l_suppkey : LONG_MIN;
                            }));
  const auto failed =
      db.orders()
          .filter([] HMR_FN(const Order& order) { return order.o_orderstatus == 'F'; })
          .key_by(&Order::o_orderkey);
  db.print(db.items()
               .filter(&Item::is_late)
               .key_by(&Item::l_suppkey)
               .join(db.suppliers_of(db.nations_named("SAUDI ARABIA")))
               .map([] HMR_FN(const auto& match) {
                 const auto& [item, seller] = match.second;
                 return std::pair(item.l_orderkey, seller.first.s_name);
               })
               .semi_join(failed)
               .join(by_order)
               .values()
               .filter([] HMR_FN(const auto& each) {
                 const auto& [least, most, least_late, most_late] = each.second;
                 return least != most && least_late == most_late;
               })
               .count_by_key()
               .top_k(100, [](const auto& row) {
                 return std::pair(row.second, Descending{row.first});
               }));
}

void global_sales_opportunity(const Database& db) {
  const auto abroad = db.customers().filter([] HMR_FN(const Customer& each) {
    const Str phone = each.c_phone;
    return phone.starts_with("13") || phone.starts_with("31") || phone.starts_with("23") ||
           phone.starts_with("29") || phone.starts_with("30") || phone.starts_with("18") ||
           phone.starts_with("17");
  });
  const auto positive =
      abroad.filter([] HMR_FN(const Customer& each) { return each.c_acctbal > 0; })
          .summarize(agg::count(), agg::sum(&Customer::c_acctbal));
  abroad
      .filter([positive] HMR_FN(const Customer& each) {
        return Total(each.c_acctbal) * get<0>(positive) > get<1>(positive);
      })
      .anti_join_on(db.orders(), &Customer::c_custkey, &Order::o_custkey)
      .key_by([] HMR_FN(const Customer& each) { return each.c_phone.substr(0, 2); })
      .summarize_by_key(agg::count(), agg::sum(&Customer::c_acctbal))
      .sort_by_key()
      .write_tsv(db.output);
}

}  // namespace tpch
