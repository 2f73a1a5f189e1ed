#include <algorithm>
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
      .key_by(kItemOrder)
      .join(db.orders().key_by(kOrderKey))
      .values()
      .map([] HMR_FN(const std::pair<Item, Order>& each) {
        const Str priority = each.second.o_orderpriority;
        const bool is_high = priority == "1-URGENT" || priority == "2-HIGH";
        return std::pair(each.first.l_shipmode, is_high ? Counts(1, 0) : Counts(0, 1));
      })
      .reduce_by_key(
          [] HMR_FN(Counts a, Counts b) { return Counts(a.first + b.first, a.second + b.second); })
      .sort_by_key()
      .write_tsv(db.output);
}

void customer_distribution(const Database& db) {
  const auto counts = db.orders()
                          .filter([] HMR_FN(const Order& order) {
                            return !has_in_order(order.o_comment, "special", "requests");
                          })
                          .key_by(kOrderCustomer)
                          .count_by_key();
  db.customers()
      .key_by(kCustomerKey)
      .left_join(counts)
      .values()
      .key_by([] HMR_FN(const auto& each) { return each.second.value_or(0); })
      .count_by_key()
      .sort_by([](const auto& row) { return Descending{std::pair(row.second, row.first)}; })
      .write_tsv(db.output);
}

void promotion_effect(const Database& db) {
  using Share = std::pair<Revenue, Revenue>;
  const auto [promoted, all] =
      db.items_shipped({1995, 9, 1}, {1995, 10, 1})
          .key_by(kItemPart)
          .join(db.parts().key_by(kPartKey))
          .values()
          .map([] HMR_FN(const std::pair<Item, Part>& each) {
            const auto& [item, part] = each;
            return Share(part.p_type.starts_with("PROMO") ? item.revenue() : 0, item.revenue());
          })
          .reduce({}, [] HMR_FN(const Share& a, const Share& b) {
            return Share(a.first + b.first, a.second + b.second);
          });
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
      .key_by(kSupplierKey)
      .join(revenues.filter([most] HMR_FN(const auto& each) { return each.second == most; }))
      .map_values([] HMR_FN(const auto& each) {
        const auto& [supplier, revenue] = each;
        return std::tuple(supplier.s_name, supplier.s_address, supplier.s_phone, revenue);
      })
      .sort_by_key()
      .write_tsv(db.output);
}

void parts_supplier_relationship(const Database& db) {
  const auto parts = db.parts()
                         .filter([] HMR_FN(const Part& part) {
                           const int size = part.p_size;
                           return part.p_brand != "Brand#45" &&
                                  !part.p_type.starts_with("MEDIUM POLISHED") &&
                                  (size == 49 || size == 14 || size == 23 || size == 45 ||
                                   size == 19 || size == 3 || size == 36 || size == 9);
                         })
                         .key_by(kPartKey);
  const auto blamed = db.suppliers()
                          .filter([] HMR_FN(const Supplier& each) {
                            return has_in_order(each.s_comment, "Customer", "Complaints");
                          })
                          .key_by(kSupplierKey);
  db.offers()
      .key_by(kOfferSupplier)
      .anti_join(blamed)
      .values()
      .key_by(kOfferPart)
      .join(parts)
      .values()
      .map([] HMR_FN(const std::pair<Offer, Part>& each) {
        const auto& [offer, part] = each;
        return std::pair(std::tuple(part.p_brand, part.p_type, part.p_size), offer.ps_suppkey);
      })
      .distinct()
      .count_by_key()
      .sort_by([](const auto& row) { return std::pair(Descending{row.second}, row.first); })
      .write_tsv(db.output);
}

void small_quantity_order_revenue(const Database& db) {
  using Mean = std::pair<Money, long>;
  const auto boxes = db.parts()
                         .filter([] HMR_FN(const Part& part) {
                           return part.p_brand == "Brand#23" && part.p_container == "MED BOX";
                         })
                         .key_by(kPartKey);
  const auto items = db.items().key_by(kItemPart).semi_join(boxes);
  const auto means =
      items.map_values([] HMR_FN(const Item& item) { return Mean(item.l_quantity, 1); })
          .reduce_by_key(
              [] HMR_FN(Mean a, Mean b) { return Mean(a.first + b.first, a.second + b.second); });
  const auto lost =
      items.join(means)
          .values()
          .filter([] HMR_FN(const std::pair<Item, Mean>& each) {
            const auto& [sum, count] = each.second;
            return each.first.l_quantity * 5 * count < sum;
          })
          .map([] HMR_FN(const std::pair<Item, Mean>& each) { return each.first.l_extendedprice; })
          .sum();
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
          .key_by(kOrderKey)
          .join(large)
          .values()
          .key_by([] HMR_FN(const std::pair<Order, Money>& each) { return each.first.o_custkey; })
          .join(db.customers().key_by(kCustomerKey))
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
          .key_by(kItemPart)
          .join(db.parts().key_by(kPartKey))
          .values()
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
      db.parts()
          .filter([] HMR_FN(const Part& part) { return part.p_name.starts_with("forest"); })
          .key_by(kPartKey);
  const auto shipped =
      db.items_shipped({1994, 1, 1}, {1995, 1, 1})
          .map([] HMR_FN(const Item& item) {
            return std::pair(std::pair(item.l_partkey, item.l_suppkey), item.l_quantity);
          })
          .reduce_by_key(hmr::plus);
  const auto in_excess = db.offers()
                             .key_by(kOfferPart)
                             .semi_join(forest)
                             .values()
                             .key_by([] HMR_FN(const Offer& offer) {
                               return std::pair(offer.ps_partkey, offer.ps_suppkey);
                             })
                             .join(shipped)
                             .values()
                             .filter([] HMR_FN(const std::pair<Offer, Money>& each) {
                               return 2 * each.first.ps_availqty > each.second;
                             })
                             .keys()
                             .key_by(kOfferSupplier);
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
  struct Suppliers {
    long least, most, least_late, most_late;
  };
  const auto by_order =
      db.items()
          .map([] HMR_FN(const Item& item) {
            const long key = item.l_suppkey;
            const bool is_late = item.l_receiptdate > item.l_commitdate;
            return std::pair(item.l_orderkey, Suppliers{key, key, is_late ? key : LONG_MAX,
                                                        is_late ? key : LONG_MIN});
          })
          .reduce_by_key([] HMR_FN(const Suppliers& a, const Suppliers& b) {
            return Suppliers{std::min(a.least, b.least), std::max(a.most, b.most),
                             std::min(a.least_late, b.least_late),
                             std::max(a.most_late, b.most_late)};
          });
  const auto failed =
      db.orders()
          .filter([] HMR_FN(const Order& order) { return order.o_orderstatus == 'F'; })
          .key_by(kOrderKey);
  db.print(
      db.items()
          .filter([] HMR_FN(const Item& item) { return item.l_receiptdate > item.l_commitdate; })
          .key_by(kItemSupplier)
          .join(db.suppliers_of(db.nations_named("SAUDI ARABIA")))
          .map([] HMR_FN(const auto& match) {
            const auto& [item, seller] = match.second;
            return std::pair(item.l_orderkey, seller.first.s_name);
          })
          .semi_join(failed)
          .join(by_order)
          .values()
          .filter([] HMR_FN(const std::pair<Str, Suppliers>& each) {
            return each.second.least != each.second.most &&
                   each.second.least_late == each.second.most_late;
          })
          .count_by_key()
          .top_k(100,
                 [](const auto& row) { return std::pair(row.second, Descending{row.first}); }));
}

void global_sales_opportunity(const Database& db) {
  using Sum = std::pair<long, Total>;
  const auto add = [] HMR_FN(const Sum& a, const Sum& b) {
    return Sum(a.first + b.first, a.second + b.second);
  };
  const auto abroad = db.customers().filter([] HMR_FN(const Customer& each) {
    const Str phone = each.c_phone;
    return phone.starts_with("13") || phone.starts_with("31") || phone.starts_with("23") ||
           phone.starts_with("29") || phone.starts_with("30") || phone.starts_with("18") ||
           phone.starts_with("17");
  });
  const Sum positive = abroad.filter([] HMR_FN(const Customer& each) { return each.c_acctbal > 0; })
                           .map([] HMR_FN(const Customer& each) { return Sum(1, each.c_acctbal); })
                           .reduce({}, add);
  abroad
      .filter([positive] HMR_FN(const Customer& each) {
        return Total(each.c_acctbal) * positive.first > positive.second;
      })
      .key_by(kCustomerKey)
      .anti_join(db.orders().key_by(kOrderCustomer))
      .values()
      .map([] HMR_FN(const Customer& each) {
        return std::pair(each.c_phone.substr(0, 2), Sum(1, each.c_acctbal));
      })
      .reduce_by_key(add)
      .sort_by_key()
      .write_tsv(db.output);
}

}  // namespace tpch
