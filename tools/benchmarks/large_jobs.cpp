// Jobs of any size, for each operator that can spill. Each prints a number that all its records go
// into.
#include <cstdint>
#include <cstdio>
#include <functional>
#include <map>
#include <string>

#include <hmr/hmr.hpp>

namespace {

using Word = std::uint64_t;
using Pair = std::pair<Word, Word>;
using Pairs = hmr::Dataset<Pair>;

Word scramble(Word word) {
  for (int round = 0; round < 2; ++round) word = (word ^ word >> 31) * 0x9e3779b97f4a7c15;
  return word;
}

// With values from 0 up, and about `keys` keys.
Pairs make_pairs(const hmr::Context& cx, long count, Word keys) {
  return cx.range(0, count).map([keys] HMR_FN(long i) { return Pair(scramble(i % keys), i); });
}

Word digest_of(const Pairs& pairs) {
  return pairs.map([] HMR_FN(Pair pair) { return scramble(pair.first + pair.second); }).sum();
}

Pairs sum_groups(const Pairs& pairs) {
  return pairs.map_groups([] HMR_FN(Word key, auto& values) {
    Word sum = 0;
    for (const Word value : values) sum += value;
    return Pair(key, sum);
  });
}

Pairs add_matches(const Pairs& left, const Pairs& right) {
  return left.join(right).map_values([] HMR_FN(Pair both) { return both.first + both.second; });
}

Pairs shuffle_often(Pairs pairs) {
  for (int stage = 0; stage < 100; ++stage) {
    pairs = pairs.map([] HMR_FN(Pair pair) { return Pair(scramble(pair.first), pair.second); })
                .reduce_by_key(hmr::plus);
  }
  return pairs;
}

// A polynomial in the values, which so depends on their order.
Word digest_in_order(const Pairs& pairs) {
  return pairs.map([] HMR_FN(Pair pair) { return Pair(pair.second, 1'000'003); })
      .reduce({0, 1},
              [] HMR_FN(Pair a, Pair b) {
                return Pair(a.first * b.second + b.first, a.second * b.second);
              })
      .first;
}

}  // namespace

int main(int argc, char** argv) {
  const hmr::Context cx(argc, argv);
  std::string job;
  long count = 0;
  hmr::CommandLine("Runs a job over pairs of 16 bytes, and prints a digest of its result.")
      .required("JOB", job,
                "reduce, group, one-group, join, one-key-join, distinct, sort, cache or stages")
      .required("PAIRS", count, "How many")
      .parse(argc, argv);
  const auto pairs = [&](long keys) { return make_pairs(cx, count, keys); };
  const std::map<std::string, std::function<Word()>> jobs{
      {"reduce", [&] { return digest_of(pairs(count / 2).reduce_by_key(hmr::plus)); }},
      {"group", [&] { return digest_of(sum_groups(pairs(count / 10))); }},
      {"one-group", [&] { return sum_groups(pairs(1)).values().sum(); }},
      {"join",
       [&] {
         return digest_of(
             add_matches(make_pairs(cx, count / 2, count), make_pairs(cx, count / 2, count)));
       }},
      {"one-key-join", [&] { return digest_of(add_matches(pairs(1), make_pairs(cx, 2, 1))); }},
      {"distinct", [&] { return digest_of(pairs(count).distinct()); }},
      {"sort", [&] { return digest_in_order(pairs(count).sort_by_key()); }},
      {"stages", [&] { return digest_of(shuffle_often(pairs(count))); }},
      {"cache",
       [&] {
         const Pairs cached = pairs(count).cache();
         return digest_of(cached) + digest_of(cached) + digest_of(cached);
       }},
  };
  if (!jobs.contains(job)) throw hmr::Error("there is no job " + job);
  const Word digest = jobs.at(job)();
  if (cx.is_root()) std::printf("%lu\n", digest);
}
