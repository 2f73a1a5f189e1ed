#pragma once

#include <algorithm>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/fault.hpp"
#include "net/collectives.hpp"

namespace hmr::detail {

template <class T>
struct Attempt {
  T value{};
  std::optional<Fault> fault;

  auto fields() { return std::tie(value, fault); }
};

// Collective. Runs `work` on every rank, and gives each the results of all, by rank. If it throws
// on any, all throw the first such rank's exception as an hmr::Error.
template <class Work, class T = std::invoke_result_t<Work>>
std::vector<T> gather_from_all_ranks(Channel& channel, const Work& work) {
  Attempt<T> mine;
  try {
    mine.value = work();
  } catch (...) {
    mine.fault = current_fault();
  }
  std::vector<T> values;
  std::vector<Attempt<T>> all = all_gather(channel, std::move(mine));
  const bool has_failed_on_all =
      std::ranges::all_of(all, [](const Attempt<T>& each) { return each.fault.has_value(); });
  for (Attempt<T>& each : all) {
    if (each.fault && !has_failed_on_all) each.fault->rank = static_cast<int>(values.size());
    if (each.fault) each.fault->raise();
    values.push_back(std::move(each.value));
  }
  return values;
}

// The same for work without a result. No rank returns before all have done the work.
template <class Work>
void on_all_ranks(Channel& channel, const Work& work) {
  gather_from_all_ranks(channel, [&] {
    work();
    return true;
  });
}

}  // namespace hmr::detail
