// Plain programs whose accesses check_counts.py counts. Each caches its input, runs some rounds
// over it, and prints the last answer. Widths and keys are known only at run time.
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <map>
#include <numeric>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include <hmr/hmr.hpp>

extern "C" void hmr_emulator_restart_meter();

namespace {

using Round = std::function<double()>;
using Jobs = std::map<std::string, Round>;

double checksum(const std::vector<double>& sums) {
  double total = 0;
  for (std::size_t i = 0; i < sums.size(); ++i) total += sums[i] * static_cast<double>(i % 7 + 1);
  return total;
}

struct Range {
  double least;
  double greatest;
};

// The numbers are small integers, so that every sum is exact in any order.
template <class T>
hmr::Dataset<hmr::Span<T>> make_rows(const hmr::Context& cx, std::size_t count, std::size_t width) {
  std::mt19937 random(1);
  std::vector<T> numbers(count * width);
  for (T& number : numbers) number = static_cast<T>(random() % 100);
  std::vector<hmr::Span<T>> rows;
  rows.reserve(count);
  for (std::size_t i = 0; i < count; ++i) rows.emplace_back(&numbers[i * width], width);
  return cx.parallelize(rows);
}

template <class T>
Jobs row_jobs(const hmr::Dataset<hmr::Span<T>>& rows, std::size_t width) {
  using Row = hmr::Span<T>;
  const std::size_t classes = 20;
  const std::vector<T> weights(width, 2);
  const auto add_up = [=](std::size_t size, const auto& add) -> Round {
    return [=] { return checksum(rows.template accumulate<double>(size, add)); };
  };
  const auto store = [](const auto& made) -> Round {
    return [=] { return static_cast<double>(made.cache().count()); };
  };
  const auto total_of = [] HMR_FN(Row row) { return std::accumulate(row.begin(), row.end(), 0.0); };
  return {
      {"column_sums", add_up(width, [] HMR_FN(Row row, auto& acc) { acc.add(0, row); })},
      {"class_sums", add_up(classes * (width + 1),
                            [=] HMR_FN(Row row, auto& acc) {
                              const auto label = static_cast<std::size_t>(row[0]) % classes;
                              if (label == 3) return;
                              acc.add(classes * row.size() + label, 1);
                              for (std::size_t i = 0; i < row.size(); ++i) {
                                acc.add(label * row.size() + i, row[i]);
                              }
                            })},
      {"moments", add_up(2 * width,
                         [] HMR_FN(Row row, auto& acc) {
                           for (std::size_t i = 0; i < row.size(); ++i) {
                             acc.add(i, row[i]);
                             acc.add(row.size() + i, row[i] * row[i]);
                           }
                         })},
      {"histograms", add_up(50 * width,
                            [] HMR_FN(Row row, auto& acc) {
                              for (std::size_t i = 0; i < row.size(); ++i) {
                                acc.add(50 * i + static_cast<std::size_t>(row[i]) / 2, 1);
                              }
                            })},
      {"scores", store(rows.map([=] HMR_FN(Row row) { return hmr::dot(row, weights); }))},
      {"ends", store(rows.map([=] HMR_FN(Row row) {
         return std::array{row.front(), row.back(), static_cast<T>(total_of(row))};
       }))},
      {"doubled", store(rows.template flat_map<Row>([] HMR_FN(Row row, auto& emit) {
         std::array<T, 128> doubled;
         for (std::size_t i = 0; i < row.size(); ++i) doubled[i] = 2 * row[i];
         emit(Row(doubled.data(), row.size()));
       }))},
      {"range",
       [=] {
         const auto [least, greatest] =
             rows.map([=] HMR_FN(Row row) { return Range{total_of(row), total_of(row)}; })
                 .reduce({1e9, 0}, [] HMR_FN(Range a, Range b) {
                   return Range{std::min(a.least, b.least), std::max(a.greatest, b.greatest)};
                 });
         return 1e6 * least + greatest;
       }},
      {"heaviest",
       [=] {
         const Row found = rows.reduce(
             Row(), [=] HMR_FN(Row a, Row b) { return total_of(b) > total_of(a) ? b : a; });
         return checksum({found.begin(), found.end()});
       }},
  };
}

struct Summary {
  long count;
  double sum;
  int least;
  int greatest;
};

struct Place {
  double latitude;
  int floor;
};

// Nine records in ten have the key 0. The others have `keys` keys, or each one of its own.
Jobs keyed_jobs(const hmr::Context& cx, long count, long keys) {
  using Pair = std::pair<long, int>;
  const hmr::Dataset<Pair> pairs = cx.range(0, count)
                                       .map([=] HMR_FN(long i) {
                                         hmr::Random random(1, i);
                                         const long key = random.below(10) != 0 ? 0 : 1 + i % keys;
                                         return Pair(key, random.below(1000));
                                       })
                                       .cache();
  const auto total = [](const auto& reduced, const auto& number_of) -> Round {
    return [=] {
      double sum = 0;
      for (const auto& [key, value] : reduced.collect()) sum += number_of(value);
      return sum;
    };
  };
  const auto plain = [](auto number) { return static_cast<double>(number); };
  const auto add = [] HMR_FN(int a, int b) { return a + b; };
  const auto summaries =
      pairs.map_values([] HMR_FN(int x) { return Summary{1, static_cast<double>(x), x, x}; });
  using Ranked = std::pair<int, long>;
  return {
      {"hot_sum", total(pairs.reduce_by_key(add), plain)},
      {"hot_xor", total(pairs.reduce_by_key([] HMR_FN(int a, int b) { return a ^ b; }), plain)},
      {"hot_mean", total(pairs.map_values([] HMR_FN(int x) { return std::pair(1.0 * x, 1L); })
                             .reduce_by_key([] HMR_FN(std::pair<double, long> a, const auto& b) {
                               return std::pair(a.first + b.first, a.second + b.second);
                             }),
                         [](auto sums) { return sums.first + 3.0 * sums.second; })},
      {"hot_summary", total(summaries.reduce_by_key([] HMR_FN(Summary a, Summary b) {
         return Summary{a.count + b.count, a.sum + b.sum, std::min(a.least, b.least),
                        std::max(a.greatest, b.greatest)};
       }),
                            [](Summary s) {
                              return s.sum + static_cast<double>(s.count + s.least + s.greatest);
                            })},
      {"hot_argmax",
       total(pairs.map([] HMR_FN(Pair p) { return std::pair(p.first, Ranked(p.second, p.first)); })
                 .reduce_by_key([] HMR_FN(Ranked a, Ranked b) { return std::max(a, b); }),
             [](Ranked best) { return static_cast<double>(best.first + best.second); })},
      {"hot_struct_key", total(pairs
                                   .flat_map<std::pair<Place, int>>([] HMR_FN(Pair p, auto& emit) {
                                     emit({{0.5 * static_cast<double>(p.first), 3}, p.second});
                                   })
                                   .reduce_by_key(add),
                               plain)},
  };
}

// The lambdas look up a table that is too large for shared memory, which takes a sector a record.
Jobs lookup_jobs(const hmr::Context& cx, long count) {
  const hmr::Dataset<long> numbers = cx.range(0, count).cache();
  std::vector<std::uint8_t> table(std::size_t{1} << 20);
  std::ranges::generate(table, [random = std::mt19937(1)]() mutable { return random() % 4; });
  const auto look_up = [=] HMR_FN(long i) { return table[i * 33 % table.size()]; };
  const auto store = [](const auto& made) -> Round {
    return [=] { return static_cast<double>(made.cache().count()); };
  };
  return {
      {"filter", store(numbers.filter([=] HMR_FN(long i) { return look_up(i) == 0; }))},
      {"flat_map", store(numbers.flat_map<int>([=] HMR_FN(long i, auto& emit) {
         for (int left = look_up(i); left > 0; --left) emit(left);
       }))},
  };
}

}  // namespace

int main(int argc, char** argv) {
  const hmr::Context cx(argc, argv);
  std::string family;
  std::string job;
  std::int64_t count = 0;
  std::int64_t size = 0;
  int rounds = 0;
  hmr::CommandLine("Runs rounds of one job, and prints the last answer.")
      .required("FAMILY", family, "floats, doubles, keyed or lookup")
      .required("JOB", job, "A job of that family")
      .required("RECORDS", count, "How many there are")
      .required("SIZE", size, "The width of a row, or the number of rare keys")
      .required("ROUNDS", rounds, "How many to run")
      .parse(argc, argv);
  const Jobs jobs = family == "floats"    ? row_jobs(make_rows<float>(cx, count, size), size)
                    : family == "doubles" ? row_jobs(make_rows<double>(cx, count, size), size)
                    : family == "keyed"   ? keyed_jobs(cx, count, size)
                                          : lookup_jobs(cx, count);
  double answer = 0;
  for (int round = 0; round < rounds; ++round) {
    hmr_emulator_restart_meter();
    answer = jobs.at(job)();
  }
  std::printf("%.17g\n", answer);
}
