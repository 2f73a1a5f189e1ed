// Jobs that time themselves, so that starting MPI does not count. Each prints a checksum of its
// results, and the seconds that they took.
#include <chrono>
#include <cstdint>
#include <functional>
#include <iostream>
#include <map>
#include <string>
#include <utility>

#include <hmr/hmr.hpp>

namespace {

using Pair = std::pair<std::uint64_t, std::uint64_t>;
using Round = std::function<std::uint64_t()>;

// The sum of value * place over some pairs, where places count from 0. It depends on their order.
struct Checksum {
  std::uint64_t pairs, values, weighted;
};

std::uint64_t checksum_of_order(const hmr::Dataset<Pair>& pairs) {
  const auto join = [] HMR_FN(Checksum a, Checksum b) {
    return Checksum{a.pairs + b.pairs, a.values + b.values,
                    a.weighted + b.weighted + a.pairs * b.values};
  };
  return pairs.map([] HMR_FN(Pair pair) { return Checksum{1, pair.second, 0}; })
      .reduce({}, join)
      .weighted;
}

// No key occurs twice, since the factor is odd.
auto unique_pairs(const hmr::Context& cx, std::int64_t count) {
  return cx.range(0, count).map(
      [] HMR_FN(std::uint64_t i) { return Pair(i * 0x9e3779b97f4a7c15, i); });
}

Round reduce(const hmr::Context& cx, std::int64_t count) {
  return [pairs = unique_pairs(cx, count)] {
    return pairs.reduce_by_key([] HMR_FN(std::uint64_t a, std::uint64_t b) { return a + b; })
        .map([] HMR_FN(Pair pair) { return pair.first ^ pair.second; })
        .sum();
  };
}

Round sort(const hmr::Context& cx, std::int64_t count) {
  return [pairs = unique_pairs(cx, count)] { return checksum_of_order(pairs.sort_by_key()); };
}

Round stir_all(const hmr::Dataset<std::int64_t>& numbers) {
  const auto stir = [] HMR_FN(std::uint64_t x) {
    for (int turn = 0; turn < 1000; ++turn) x = (x ^ x >> 31) * 0x9e3779b97f4a7c15;
    return x;
  };
  return [stirred = numbers.map(stir)] { return stirred.sum(); };
}

Round compute(const hmr::Context& cx, std::int64_t count) { return stir_all(cx.range(0, count)); }

// The cache is made so fast that it says little of the ranks' paces.
Round compute_cached(const hmr::Context& cx, std::int64_t count) {
  return stir_all(cx.range(0, count).cache());
}

Round count_cached(const hmr::Context& cx, std::int64_t count) {
  const hmr::Dataset<std::int64_t> numbers = cx.range(0, count).cache();
  return [numbers] { return numbers.filter([] HMR_FN(std::int64_t i) { return i >= 0; }).count(); };
}

}  // namespace

int main(int argc, char** argv) {
  const hmr::Context cx(argc, argv);
  const std::map<std::string, Round (*)(const hmr::Context&, std::int64_t)> jobs{
      {"reduce", reduce},
      {"sort", sort},
      {"compute", compute},
      {"compute_cached", compute_cached},
      {"count_cached", count_cached}};
  std::string job;
  std::int64_t records = 0;
  int rounds = 0;
  hmr::CommandLine("Times a job.")
      .required("JOB", job, "Its name")
      .required("RECORDS", records, "How many it reads")
      .required("ROUNDS", rounds, "How often it runs")
      .parse(argc, argv);
  if (!jobs.contains(job)) throw hmr::Error("no job is named " + job);

  const Round run_round = jobs.at(job)(cx, records);
  std::uint64_t checksum = 0;
  const auto start = std::chrono::steady_clock::now();
  for (int round = 0; round < rounds; ++round) checksum += run_round();
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  if (cx.is_root()) std::cout << checksum << ' ' << elapsed.count() << '\n';
}
