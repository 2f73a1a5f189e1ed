// The report of the Graph500 specification.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdio>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

namespace graphs {

// The figures of the searches, with one entry for each root.
struct SearchFigures {
  std::vector<double> seconds;
  std::vector<double> edges;
  std::vector<double> seconds_to_validate;
};

class Report {
 public:
  void add(const std::string& key, double value, bool is_headline = false) {
    std::array<char, 96> line{};
    std::snprintf(line.data(), line.size(), "%-28s %c  %.11g", (key + ':').c_str(),
                  is_headline ? '!' : ' ', value);
    lines_.emplace_back(line.data());
  }

  // `kernel` is "bfs  " or "sssp ".
  void add_searches(const std::string& kernel, const SearchFigures& figures) {
    add_statistics(kernel, "_time", figures.seconds);
    add_statistics(kernel, "_nedge", figures.edges);
    std::vector<double> rates;
    std::vector<double> inverses;
    for (std::size_t i = 0; i < figures.seconds.size(); ++i) {
      rates.push_back(figures.edges[i] / figures.seconds[i]);
      inverses.push_back(1 / rates.back());
    }
    add_quartiles(kernel, "_TEPS", rates);
    // The deviation of a harmonic mean is Norris's (1940), as the specification asks.
    const auto [mean, deviation] = mean_and_deviation(inverses);
    add(kernel + "harmonic_mean_TEPS", 1 / mean, true);
    add(kernel + "harmonic_stddev_TEPS", deviation / (mean * mean * std::sqrt(freedom(rates))));
    add_statistics(kernel, "_validate", figures.seconds_to_validate);
  }

  [[nodiscard]] const std::vector<std::string>& lines() const { return lines_; }

 private:
  static double freedom(const std::vector<double>& values) {
    return std::max(1.0, static_cast<double>(values.size()) - 1);
  }

  static std::pair<double, double> mean_and_deviation(const std::vector<double>& values) {
    const double mean =
        std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
    double squares = 0;
    for (const double value : values) squares += (value - mean) * (value - mean);
    return {mean, std::sqrt(squares / freedom(values))};
  }

  void add_quartiles(const std::string& kernel, const char* quantity, std::vector<double> values) {
    constexpr std::array kNames{"min", "firstquartile", "median", "thirdquartile", "max"};
    std::ranges::sort(values);
    for (std::size_t quarter = 0; quarter < kNames.size(); ++quarter) {
      const std::size_t place = quarter * (values.size() - 1);  // in quarters
      const double between = static_cast<double>(place % 4) / 4;
      add(kernel + kNames[quarter] + quantity,
          std::lerp(values[place / 4], values[(place + 3) / 4], between));
    }
  }

  void add_statistics(const std::string& kernel, const char* quantity,
                      const std::vector<double>& values) {
    add_quartiles(kernel, quantity, values);
    const auto [mean, deviation] = mean_and_deviation(values);
    add(kernel + "mean" + quantity, mean);
    add(kernel + "stddev" + quantity, deviation);
  }

  std::vector<std::string> lines_;
};

}  // namespace graphs
