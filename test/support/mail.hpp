// Clusters for the tests of messages and graphs.
#pragma once

#include <functional>

#include "support/cluster.hpp"

namespace hmr::test {

// A parcel holds a few messages, and a link two parcels.
inline constexpr detail::Tuning kCramped{.credits = 2, .parcel_bytes = 256};
// The same, and so little room for open parcels that messages go through a grid.
inline constexpr detail::Tuning kRelayed{.credits = 2, .parcel_bytes = 256, .mailbox_bytes = 1};

// As cramped, and every graph stores its arcs as one of over 4 billion vertices would.
inline constexpr detail::Tuning kWide{.credits = 2, .parcel_bytes = 256, .narrow_vertices = 0};

inline void on_mail_clusters(const std::function<void(const Context&)>& body) {
  for (const detail::Tuning& tuning : {detail::Tuning(), kCramped, kRelayed}) {
    on_clusters({.tuning = tuning}, body);
  }
}

template <class T>
T sum_of(const Context& cx, const PerWorker<T>& values) {
  T sum{};
  for (const T& value : values) sum += value;
  return cx.all_reduce(sum, std::plus());
}

}  // namespace hmr::test
