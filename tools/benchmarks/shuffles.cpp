// shuffles reduce|sort PAIRS ROUNDS: jobs that do little but shuffle, since no key occurs twice.
// Prints a checksum of the results, and the seconds that they took.
#include <chrono>
#include <cstdint>
#include <iostream>
#include <string>
#include <utility>

#include <hmr/hmr.hpp>

namespace {

using Pair = std::pair<std::uint64_t, std::uint64_t>;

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

std::uint64_t checksum_of_content(const hmr::Dataset<Pair>& pairs) {
  return pairs.map([] HMR_FN(Pair pair) { return pair.first ^ pair.second; }).sum();
}

}  // namespace

int main(int argc, char** argv) {
  hmr::Context cx(argc, argv);
  std::string job;
  std::int64_t count = 0;
  int rounds = 0;
  hmr::CommandLine("Times a shuffle.")
      .required("JOB", job, "reduce or sort")
      .required("PAIRS", count, "How many to shuffle")
      .required("ROUNDS", rounds, "How often")
      .parse(argc, argv);
  if (job != "reduce" && job != "sort") throw hmr::Error("JOB must be reduce or sort");

  const auto pairs = cx.range(0, count).map([] HMR_FN(std::uint64_t i) {
    return Pair(i * 0x9e3779b97f4a7c15, i);  // an odd factor keeps the keys apart
  });
  const auto add = [] HMR_FN(std::uint64_t a, std::uint64_t b) { return a + b; };
  std::uint64_t checksum = 0;
  const auto start = std::chrono::steady_clock::now();
  for (int round = 0; round < rounds; ++round) {
    checksum += job == "sort" ? checksum_of_order(pairs.sort_by_key())
                              : checksum_of_content(pairs.reduce_by_key(add));
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  if (cx.is_root()) std::cout << checksum << ' ' << elapsed.count() << '\n';
}
