// Sums by key and a join, over cached pairs. peers.py makes the same pairs for DuckDB.
#include <array>
#include <cmath>
#include <cstdint>
#include <string>
#include <utility>

#include <hmr/hmr.hpp>

#include "timing.hpp"

namespace {

using Pair = std::pair<long, long>;

// Each number below 2^32 gives another. No product needs more than 64 bits, as SQL demands.
long scramble(std::uint64_t x) {
  x = x * 2'654'435'761 % 0x1'0000'0000;
  x = (x ^ x >> 15) * 2'246'822'519 % 0x1'0000'0000;
  return static_cast<long>(x ^ x >> 13);
}

template <class Key>
hmr::Dataset<Pair> cached_pairs(const hmr::Context& cx, long count, Key key) {
  const auto pairs = cx.range(0, count).map([&](long i) { return Pair(key(i), i % 1000); }).cache();
  pairs.count();
  return pairs;
}

// How many records there are, and a sum that depends on each.
template <class Numbers>
std::array<long, 2> count_and_sum(const Numbers& numbers) {
  using Both = std::array<long, 2>;
  return numbers.map([] HMR_FN(long number) { return Both{1, number}; })
      .reduce({}, [] HMR_FN(Both a, Both b) { return Both{a[0] + b[0], a[1] + b[1]}; });
}

void sum_by_key(const hmr::Context& cx, const hmr::Dataset<Pair>& pairs) {
  print_timed(cx.is_root(), [&] {
    return count_and_sum(
        pairs.reduce_by_key([] HMR_FN(long a, long b) { return a + b; }).map([] HMR_FN(Pair sum) {
          return sum.first ^ sum.second;
        }));
  });
}

void join(const hmr::Context& cx, long count, long keys) {
  const auto many = cached_pairs(cx, count, [&](long i) { return scramble(scramble(i) % keys); });
  const auto few = cached_pairs(cx, keys, scramble);
  print_timed(cx.is_root(), [&] {
    return count_and_sum(many.join(few).map([] HMR_FN(const std::pair<long, Pair>& match) {
      return match.first ^ (match.second.first * match.second.second);
    }));
  });
}

}  // namespace

int main(int argc, char** argv) {
  const hmr::Context cx(argc, argv);
  std::string job;
  long count = 0;
  long keys = 0;
  hmr::CommandLine("Prints the seconds that a job takes, and two numbers that check its result.")
      .required("JOB", job, "uniform, generated, zipf or join")
      .required("PAIRS", count, "How many there are")
      .required("KEYS", keys, "How many they are drawn from")
      .parse(argc, argv);
  if (job == "uniform") {
    sum_by_key(cx, cached_pairs(cx, count, [&](long i) { return scramble(i) % keys; }));
  } else if (job == "generated") {
    sum_by_key(cx, cx.range(0, count).map(
                       [keys] HMR_FN(long i) { return Pair(scramble(i) % keys, i % 1000); }));
  } else if (job == "zipf") {
    sum_by_key(cx, cached_pairs(cx, count, [&](long i) {
                 return std::lrint(std::floor(std::pow(keys, std::ldexp(scramble(i), -32))));
               }));
  } else if (job == "join") {
    join(cx, count, keys);
  } else {
    throw hmr::Error("no job is named " + job);
  }
}
