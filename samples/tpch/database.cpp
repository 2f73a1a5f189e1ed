#include "database.hpp"

namespace tpch {

ByKey<Nation> Database::all_nations() const { return nations().key_by(&Nation::n_nationkey); }

ByKey<Nation> Database::nations_named(Str one, Str other) const {
  return nations()
      .filter([one, other] HMR_FN(const Nation& each) {
        return each.n_name == one || each.n_name == other;
      })
      .key_by(&Nation::n_nationkey);
}

ByKey<Nation> Database::nations_in(Str region) const {
  const auto named = read<Region>("region").filter(
      [region] HMR_FN(const Region& each) { return each.r_name == region; });
  return nations()
      .semi_join_on(named, &Nation::n_regionkey, &Region::r_regionkey)
      .key_by(&Nation::n_nationkey);
}

ByKey<std::pair<Supplier, Nation>> Database::suppliers_of(const ByKey<Nation>& some) const {
  return suppliers()
      .key_by(&Supplier::s_nationkey)
      .join(some)
      .values()
      .key_by([] HMR_FN(const std::pair<Supplier, Nation>& each) { return each.first.s_suppkey; });
}

ByKey<std::pair<Customer, Nation>> Database::customers_of(const ByKey<Nation>& some) const {
  return customers()
      .key_by(&Customer::c_nationkey)
      .join(some)
      .values()
      .key_by([] HMR_FN(const std::pair<Customer, Nation>& each) { return each.first.c_custkey; });
}

hmr::Dataset<Order> Database::orders_placed(Date from, Date until) const {
  return orders().filter([from, until] HMR_FN(const Order& order) {
    return order.o_orderdate >= from && order.o_orderdate < until;
  });
}

hmr::Dataset<Item> Database::items_shipped(Date from, Date until) const {
  return items().filter([from, until] HMR_FN(const Item& item) {
    return item.l_shipdate >= from && item.l_shipdate < until;
  });
}

}  // namespace tpch
