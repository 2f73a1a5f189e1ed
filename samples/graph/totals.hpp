// Reduces one value from each worker of the job to a single result.
#pragma once

#include <functional>
#include <type_traits>

#include <hmr/hmr.hpp>

namespace graphs {

// Runs `body(me)` as an epoch, and combines what it returns.
template <class Body, class Combine = std::plus<>>
auto total_of(const hmr::Context& cx, const Body& body, const Combine& combine = {}) {
  using T = std::invoke_result_t<const Body&, hmr::Worker&>;
  hmr::PerWorker<T> results(cx);
  cx.epoch([&](hmr::Worker& me) { results[me] = body(me); });
  auto each = results.begin();
  T total = *each;
  while (++each != results.end()) total = combine(total, *each);
  return cx.all_reduce(total, combine);
}

}  // namespace graphs
