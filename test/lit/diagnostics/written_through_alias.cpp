// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include <hmr/hmr.hpp>

struct Cache {
  mutable long hits = 0;
  [[nodiscard]] long get() const { return ++hits; }
};

void clear(std::span<long> values) { values[0] = 0; }

long run(const hmr::Context& cx, std::vector<long> bins, std::array<long, 3> table, Cache cache, const long limit) {
  const auto lambda = [&] HMR_FN(long i) {
    auto next = bins.begin() + 1;
    // CHECK-DAG: written_through_alias.cpp:[[#@LINE+1]]:11: error: an HMR_FN lambda cannot write to its capture 'bins'
    *next = i;
    // CHECK-DAG: written_through_alias.cpp:[[#@LINE+1]]:5: error: {{.*}} capture 'table'
    std::sort(table.begin(), table.end());
    // CHECK-DAG: written_through_alias.cpp:[[#@LINE+1]]:5: error: {{.*}} capture 'table'
    clear(table);
    // CHECK-DAG: written_through_alias.cpp:[[#@LINE+1]]:5: error: {{.*}} capture 'bins'
    std::for_each(bins.begin(), bins.end(), [](auto& bin) { bin = 0; });
    // CHECK-DAG: written_through_alias.cpp:[[#@LINE+1]]:30: error: {{.*}} capture 'limit'
    const_cast<long&>(limit) = i;
    // CHECK-DAG: written_through_alias.cpp:[[#@LINE+1]]:18: error: {{.*}} capture 'cache'
    return cache.get();
  };
  return cx.range(0, 9).map(lambda).sum();
}

// Reading through a name that could write is no fault.
long read(const hmr::Context& cx, std::array<long, 3> table) {
  const auto lambda = [&] HMR_FN(long i) {
    std::array<long, 3> own{};
    long& first = table[0];
    std::copy(table.begin(), table.end(), own.begin());
    std::ranges::transform(table, own.begin(), [&](long& each) { return each + first; });
    std::sort(own.begin(), own.end(), [&](long a, long b) { return table[a % 3] < table[b % 3]; });
    return own[i % 3] + *std::max_element(table.begin(), table.end());
  };
  return cx.range(0, 9).map(lambda).sum();
}
