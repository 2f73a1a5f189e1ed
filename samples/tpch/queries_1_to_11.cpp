#include "queries.hpp"

namespace tpch {

void pricing_summary(const Database& db) {
  struct Sums {
    Money quantity, discount;
    Total price;
    Revenue discounted;
    hmr::WideDecimal<6> charge;
    long count;
  };
  const Date last = Date(1998, 12, 1) - 90;
  db.items()
      .filter([last] HMR_FN(const Item& item) { return item.l_shipdate <= last; })
      .map([] HMR_FN(const Item& item) {
        return std::pair(std::pair(item.l_returnflag, item.l_linestatus),
                         Sums{item.l_quantity, item.l_discount, item.l_extendedprice,
                              item.revenue(), item.revenue() * (1 + item.l_tax), 1});
      })
      .reduce_by_key(hmr::plus)
      .sort_by_key()
      .map_values([](const Sums& all) {
        const auto mean = [&](hmr::WideDecimal<6> sum) { return sum / all.count; };
        return std::tuple(all.quantity, all.price, all.discounted, all.charge, mean(all.quantity),
                          mean(all.price), mean(all.discount), all.count);
      })
      .write_tsv(db.output);
}

void minimum_cost_supplier(const Database& db) {
  struct Bid {
    Money cost;
    Part part;
    Supplier supplier;
    Str nation;
  };
  const auto brass = db.parts().filter(
      [] HMR_FN(const Part& part) { return part.p_size == 15 && part.p_type.ends_with("BRASS"); });
  const auto bids = db.offers()
                        .join_on(brass, &Offer::ps_partkey, &Part::p_partkey)
                        .key_by([] HMR_FN(const auto& each) { return each.first.ps_suppkey; })
                        .join(db.suppliers_of(db.nations_in("EUROPE")))
                        .map([] HMR_FN(const auto& match) {
                          const auto& [offer, part] = match.second.first;
                          const auto& [supplier, nation] = match.second.second;
                          return std::pair(part.p_partkey,
                                           Bid{offer.ps_supplycost, part, supplier, nation.n_name});
                        });
  db.print(
      bids.join(bids.summarize_by_key(agg::min(&Bid::cost)))
          .values()
          .filter([] HMR_FN(const auto& each) { return each.first.cost == get<0>(each.second); })
          .map([] HMR_FN(const auto& each) {
            const auto& [cost, part, from, nation] = each.first;
            return std::tuple(from.s_acctbal, from.s_name, nation, part.p_partkey, part.p_mfgr,
                              from.s_address, from.s_phone, from.s_comment);
          })
          .top_k(100, [](const auto& row) {
            return std::pair(get<0>(row),
                             Descending{std::tuple(get<2>(row), get<1>(row), get<3>(row))});
          }));
}

void shipping_priority(const Database& db) {
  const Date day(1995, 3, 15);
  const auto builders = db.customers().filter(
      [] HMR_FN(const Customer& each) { return each.c_mktsegment == "BUILDING"; });
  const auto placed =
      db.orders()
          .filter([day] HMR_FN(const Order& order) { return order.o_orderdate < day; })
          .semi_join_on(builders, &Order::o_custkey, &Customer::c_custkey);
  db.print(db.items()
               .filter([day] HMR_FN(const Item& item) { return item.l_shipdate > day; })
               .join_on(placed, &Item::l_orderkey, &Order::o_orderkey)
               .map([] HMR_FN(const std::pair<Item, Order>& each) {
                 const auto& [item, order] = each;
                 return std::pair(
                     std::tuple(order.o_orderkey, order.o_orderdate, order.o_shippriority),
                     item.revenue());
               })
               .reduce_by_key(hmr::plus)
               .map([] HMR_FN(const auto& sum) {
                 const auto& [key, date, priority] = sum.first;
                 return std::tuple(key, sum.second, date, priority);
               })
               .top_k(10, [] HMR_FN(const auto& row) {
                 return std::pair(get<1>(row), Descending{std::pair(get<2>(row), get<0>(row))});
               }));
}

void order_priority_checking(const Database& db) {
  const auto late = db.items().filter(&Item::is_late);
  db.orders_placed({1993, 7, 1}, {1993, 10, 1})
      .semi_join_on(late, &Order::o_orderkey, &Item::l_orderkey)
      .key_by(&Order::o_orderpriority)
      .count_by_key()
      .sort_by_key()
      .write_tsv(db.output);
}

void local_supplier_volume(const Database& db) {
  const auto destinations = db.orders_placed({1994, 1, 1}, {1995, 1, 1})
                                .key_by(&Order::o_custkey)
                                .join(db.customers_of(db.nations_in("ASIA")))
                                .map([] HMR_FN(const auto& match) {
                                  const auto& [order, buyer] = match.second;
                                  return std::pair(order.o_orderkey, buyer.second);
                                });
  db.items()
      .key_by(&Item::l_orderkey)
      .join(destinations)
      .values()
      .semi_join_on(
          db.suppliers(),
          [] HMR_FN(const auto& each) {
            return std::pair(each.first.l_suppkey, each.second.n_nationkey);
          },
          [] HMR_FN(const Supplier& each) { return std::pair(each.s_suppkey, each.s_nationkey); })
      .map([] HMR_FN(const auto& each) { return std::pair(each.second.n_name, each.first); })
      .summarize_by_key(agg::sum(&Item::revenue))
      .sort_by([](const auto& row) { return Descending{row.second}; })
      .write_tsv(db.output);
}

void forecasting_revenue_change(const Database& db) {
  db.print(std::vector{
      db.items_shipped({1994, 1, 1}, {1995, 1, 1})
          .filter([] HMR_FN(const Item& item) {
            return item.l_quantity < 24 && item.l_discount >= Money::from_units(5) &&
                   item.l_discount <= Money::from_units(7);
          })
          .map([] HMR_FN(const Item& item) { return item.l_extendedprice * item.l_discount; })
          .sum()});
}

void volume_shipping(const Database& db) {
  const auto both = db.nations_named("FRANCE", "GERMANY");
  const auto destinations = db.orders()
                                .key_by(&Order::o_custkey)
                                .join(db.customers_of(both))
                                .map([] HMR_FN(const auto& match) {
                                  const auto& [order, buyer] = match.second;
                                  return std::pair(order.o_orderkey, buyer.second.n_name);
                                });
  db.items_shipped({1995, 1, 1}, {1997, 1, 1})
      .key_by(&Item::l_suppkey)
      .join(db.suppliers_of(both))
      .map([] HMR_FN(const auto& match) {
        const auto& [item, seller] = match.second;
        return std::pair(item.l_orderkey, std::pair(item, seller.second.n_name));
      })
      .join(destinations)
      .values()
      .filter([] HMR_FN(const auto& each) { return each.first.second != each.second; })
      .map([] HMR_FN(const auto& each) {
        const auto& [item, origin] = each.first;
        return std::pair(std::tuple(origin, each.second, item.l_shipdate.year()), item.revenue());
      })
      .summarize_by_key(agg::sum())
      .sort_by_key()
      .write_tsv(db.output);
}

void national_market_share(const Database& db) {
  using Share = std::pair<Revenue, Revenue>;
  const auto steel = db.parts().filter(
      [] HMR_FN(const Part& part) { return part.p_type == "ECONOMY ANODIZED STEEL"; });
  const auto orders = db.orders_placed({1995, 1, 1}, {1997, 1, 1})
                          .key_by(&Order::o_custkey)
                          .semi_join(db.customers_of(db.nations_in("AMERICA")))
                          .values();
  db.items()
      .semi_join_on(steel, &Item::l_partkey, &Part::p_partkey)
      .join_on(orders, &Item::l_orderkey, &Order::o_orderkey)
      .key_by([] HMR_FN(const auto& each) { return each.first.l_suppkey; })
      .join(db.suppliers_of(db.all_nations()))
      .map([] HMR_FN(const auto& match) {
        const auto& [item, order] = match.second.first;
        const bool is_brazilian = match.second.second.second.n_name == "BRAZIL";
        return std::pair(order.o_orderdate.year(),
                         Share(is_brazilian ? item.revenue() : 0, item.revenue()));
      })
      .reduce_by_key(hmr::plus)
      .sort_by_key()
      .map_values([](const Share& share) {
        return static_cast<double>(share.first) / static_cast<double>(share.second);
      })
      .write_tsv(db.output);
}

void product_type_profit(const Database& db) {
  const auto green =
      db.parts().filter([] HMR_FN(const Part& part) { return part.p_name.contains("green"); });
  const auto costs = db.offers()
                         .semi_join_on(green, &Offer::ps_partkey, &Part::p_partkey)
                         .key_by(&Offer::ps_suppkey)
                         .join(db.suppliers_of(db.all_nations()))
                         .map([] HMR_FN(const auto& match) {
                           const auto& [offer, seller] = match.second;
                           return std::pair(std::pair(offer.ps_partkey, offer.ps_suppkey),
                                            std::pair(offer.ps_supplycost, seller.second.n_name));
                         });
  db.items()
      .key_by([] HMR_FN(const Item& item) { return std::pair(item.l_partkey, item.l_suppkey); })
      .join(costs)
      .map([] HMR_FN(const auto& match) {
        const Item& item = match.second.first;
        const auto& [cost, nation] = match.second.second;
        return std::pair(item.l_orderkey,
                         std::pair(nation, item.revenue() - cost * item.l_quantity));
      })
      .join(db.orders().key_by(&Order::o_orderkey))
      .map([] HMR_FN(const auto& match) {
        const auto& [profit, order] = match.second;
        return std::pair(std::pair(profit.first, order.o_orderdate.year()), profit.second);
      })
      .summarize_by_key(agg::sum())
      .sort_by(
          [](const auto& row) { return std::pair(row.first.first, Descending{row.first.second}); })
      .write_tsv(db.output);
}

void returned_item_reporting(const Database& db) {
  const auto lost = db.items()
                        .filter([] HMR_FN(const Item& item) { return item.l_returnflag == 'R'; })
                        .join_on(db.orders_placed({1993, 10, 1}, {1994, 1, 1}), &Item::l_orderkey,
                                 &Order::o_orderkey)
                        .map([] HMR_FN(const std::pair<Item, Order>& each) {
                          return std::pair(each.second.o_custkey, each.first.revenue());
                        })
                        .reduce_by_key(hmr::plus);
  db.print(db.customers_of(db.all_nations())
               .join(lost)
               .map([] HMR_FN(const auto& match) {
                 const auto& [who, nation] = match.second.first;
                 return std::tuple(who.c_custkey, who.c_name, match.second.second, who.c_acctbal,
                                   nation.n_name, who.c_address, who.c_phone, who.c_comment);
               })
               .top_k(20, [](const auto& row) {
                 return std::pair(get<2>(row), Descending{get<0>(row)});
               }));
}

// The query's fraction, 0.0001 divided by the scale, is one over the number of suppliers.
void important_stock(const Database& db) {
  const auto values =
      db.offers()
          .key_by(&Offer::ps_suppkey)
          .semi_join(db.suppliers_of(db.nations_named("GERMANY")))
          .values()
          .map([] HMR_FN(const Offer& offer) {
            return std::pair(offer.ps_partkey, offer.ps_supplycost * offer.ps_availqty);
          })
          .reduce_by_key(hmr::plus)
          .cache();
  const Total total = values.values().sum();
  const long suppliers = db.suppliers().count();
  values
      .filter([total, suppliers] HMR_FN(const std::pair<long, Money>& each) {
        return Total(each.second) * suppliers > total;
      })
      .sort_by([](const auto& row) { return std::pair(Descending{row.second}, row.first); })
      .write_tsv(db.output);
}

}  // namespace tpch
