// Small jobs that each give one pass something to do, for the benchmarks and the passes' tests.
#include <cstdio>
#include <functional>
#include <map>
#include <string>
#include <utility>

#include <hmr/hmr.hpp>

namespace {

using Pair = std::pair<long, long>;

struct Size {
  std::int64_t records = 1000;
  std::int64_t keys = 10;
  int rounds = 1;
};

// It has 32 bits, so that no sum of these overflows.
long mixed(long x) {
  return static_cast<long>((static_cast<unsigned long>(x) * 0x9E3779B97F4A7C15) >> 32);
}

// Each key comes once in every `keys` records.
hmr::Dataset<Pair> sum_by_key(const hmr::Context& cx, const Size& size) {
  return cx.range(0, size.records)
      .map([keys = size.keys] HMR_FN(long i) { return Pair(mixed(i % keys), i); })
      .reduce_by_key([] HMR_FN(long a, long b) { return a + b; });
}

long checksum(const hmr::Dataset<Pair>& pairs) {
  return pairs.map([] HMR_FN(const Pair& pair) { return mixed(pair.first ^ pair.second); }).sum();
}

hmr::Dataset<long> stirred(const hmr::Dataset<long>& numbers) {
  return numbers.map([] HMR_FN(long x) { return mixed(x); });
}

long repeat(int rounds, const std::function<long()>& round) {
  long last = 0;
  for (int i = 0; i < rounds; ++i) last = round();
  return last;
}

long parted(const hmr::Context& cx, const Size& size) {
  return stirred(stirred(cx.range(0, size.records))).sum();
}

long partly_plain(const hmr::Context& cx, const Size& size) {
  return stirred(cx.range(0, size.records).map([](long i) { return i + 1; })).sum();
}

// A record costs as much as its number.
long skewed(const hmr::Context& cx, const Size& size) {
  const auto stir_often = [] HMR_FN(long i) {
    long x = i;
    for (long turn = 0; turn < i; ++turn) x = mixed(x + turn);
    return x;
  };
  return cx.range(0, size.records).map(stir_often).sum();
}

long keyed(const hmr::Context& cx, const Size& size) {
  return repeat(size.rounds, [&] { return checksum(sum_by_key(cx, size)); });
}

long keyed_again(const hmr::Context& cx, const Size& size) {
  const hmr::Dataset<Pair> sums = sum_by_key(cx, size).cache();
  return repeat(size.rounds, [&] {
    return checksum(sums.filter([] HMR_FN(const Pair& pair) { return pair.second % 7 != 0; })
                        .map_values([] HMR_FN(long sum) { return 2 * sum; })
                        .reduce_by_key([] HMR_FN(long a, long b) { return a + b; }));
  });
}

long cached(const hmr::Context& cx, const Size& size) {
  const hmr::Dataset<long> numbers = stirred(cx.range(0, size.records)).cache();
  return repeat(size.rounds, [&] { return numbers.sum(); });
}

template <hmr::Explain Format>
long explained(const hmr::Context& cx, const Size& size) {
  sum_by_key(cx, size).sort_by_key().explain(Format);
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  const hmr::Context cx(argc, argv);
  const std::map<std::string, long (*)(const hmr::Context&, const Size&)> jobs{
      {"parted", parted},
      {"partly_plain", partly_plain},
      {"skewed", skewed},
      {"keyed", keyed},
      {"keyed_again", keyed_again},
      {"cached", cached},
      {"explained", explained<hmr::Explain::kText>},
      {"drawn", explained<hmr::Explain::kGraphviz>}};
  std::string job;
  Size size;
  hmr::CommandLine("Runs a job, and prints a checksum of its result.")
      .required("JOB", job, "Its name")
      .option("--records", size.records, "How many it reads")
      .option("--keys", size.keys, "How many differ")
      .option("--rounds", size.rounds, "How often its loop runs")
      .parse(argc, argv);
  if (!jobs.contains(job)) throw hmr::Error("no job is named " + job);
  if (size.keys < 1) throw hmr::Error("--keys must be 1 or more");
  const long result = jobs.at(job)(cx, size);
  if (cx.is_root()) std::printf("%ld\n", result);
}
