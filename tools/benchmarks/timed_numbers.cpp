// Loops over cached numbers. by_hand.cpp and peers.py have their peers.
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <hmr/hmr.hpp>

#include "textbook.hpp"
#include "timing.hpp"

namespace {

using Row = hmr::Span<float>;

template <class Records>
auto cached(const Records& records) {
  auto kept = records.cache();
  kept.count();
  return kept;
}

auto cached_numbers(const hmr::Context& cx, long count) {
  return cached(
      cx.range(0, count).map([] HMR_FN(long i) { return static_cast<double>(i % 1000); }));
}

void sum(const hmr::Context& cx, long count, int rounds) {
  const hmr::Dataset<double> numbers = cached_numbers(cx, count);
  print_timed(true, [&] {
    double total = 0;
    for (int round = 0; round < rounds; ++round) total += numbers.sum();
    return std::array{total};
  });
}

// Each round stores its products. The first two, which get their memory, are not timed.
void multiply(const hmr::Context& cx, long count, int rounds) {
  hmr::Dataset<double> numbers = cached_numbers(cx, count);
  const auto step = [&] { numbers = cached(numbers.map([] HMR_FN(double x) { return x * 2; })); };
  step();
  step();
  const double seconds = seconds_of([&] {
    for (int round = 0; round < rounds; ++round) step();
  });
  std::cout.precision(17);
  std::cout << seconds << ' ' << numbers.sum() << '\n';
}

// The sums of the points that are nearest to each of the first k.
void textbook(const hmr::Context& cx, const std::string& path, int k, int rounds) {
  const hmr::Dataset<Row> points = cached(cx.read_table<float>(path));
  std::vector<float> centres;
  for (const Row point : points.take(k)) centres.insert(centres.end(), point.begin(), point.end());
  const int width = static_cast<int>(centres.size()) / k;
  print_timed(true, [&] {
    std::vector<double> sums;
    for (int round = 0; round < rounds; ++round) {
      sums = points.accumulate<double>(centres.size(), [&] HMR_FN(Row point, auto& acc) {
        acc.add(nearest_centre(point.data(), centres.data(), k, width) * point.size(), point);
      });
    }
    return sums;
  });
}

// Lloyd's algorithm from the first k points, with the same loop. It prints the centres.
void lloyd(const hmr::Context& cx, const std::string& path, int k, int rounds) {
  const hmr::Dataset<Row> points = cached(cx.read_table<float>(path));
  std::vector<float> centres;
  for (const Row point : points.take(k)) centres.insert(centres.end(), point.begin(), point.end());
  const int width = static_cast<int>(centres.size()) / k;
  print_timed(true, [&] {
    for (int round = 0; round < rounds; ++round) {
      const auto sums =
          points.accumulate<double>(centres.size() + k, [&] HMR_FN(Row point, auto& acc) {
            const std::size_t row =
                nearest_centre(point.data(), centres.data(), k, width) * (point.size() + 1);
            acc.add(row, point);
            acc.add(row + point.size(), 1);
          });
      for (std::size_t i = 0; i < centres.size(); ++i) {
        const double* row = &sums[i / width * (width + 1)];
        if (row[width] > 0) centres[i] = static_cast<float>(row[i % width] / row[width]);
      }
    }
    return centres;
  });
}

// Gradient descent, on a new tenth of the rows at each step. A row starts with its label.
void logreg(const hmr::Context& cx, const std::string& path, int steps) {
  const auto rows = cached(cx.read_table<float>(path).zip_with_index());
  const float rate = 10.0F / static_cast<float>(rows.count());
  std::vector<float> w(rows.take(1)[0].first.size() - 1);
  print_timed(true, [&] {
    for (int step = 0; step < steps; ++step) {
      const auto gradient =
          rows.filter([&] HMR_FN(const std::pair<Row, long>& row) {
                return (static_cast<std::uint32_t>(row.second) ^ step * 0x85ebca6bU) * 0x9e3779b9U <
                       UINT32_MAX / 10;
              })
              .accumulate<float>(w.size(), [&] HMR_FN(const std::pair<Row, long>& row, auto& acc) {
                const float label = row.first[0];
                const Row x = row.first.subspan(1);
                acc.add(0, x, label / (1 + std::exp(label * hmr::dot(x, w))));
              });
      for (std::size_t i = 0; i < w.size(); ++i) w[i] += rate * gradient[i];
    }
    return w;
  });
}

}  // namespace

int main(int argc, char** argv) {
  const hmr::Context cx(argc, argv);
  std::string job;
  std::string input;
  int rounds = 0;
  int k = 0;
  hmr::CommandLine("Prints the seconds that a job takes, and its result.")
      .required("JOB", job, "sum, multiply, textbook, lloyd or logreg")
      .required("INPUT", input, "A count of numbers for the first two, and else a table")
      .required("ROUNDS", rounds, "How often it runs")
      .option("--k", k, "The number of centres")
      .parse(argc, argv);
  if (job == "sum") {
    sum(cx, std::stol(input), rounds);
  } else if (job == "multiply") {
    multiply(cx, std::stol(input), rounds);
  } else if (job == "textbook") {
    textbook(cx, input, k, rounds);
  } else if (job == "lloyd") {
    lloyd(cx, input, k, rounds);
  } else if (job == "logreg") {
    logreg(cx, input, rounds);
  } else {
    throw hmr::Error("no job is named " + job);
  }
}
