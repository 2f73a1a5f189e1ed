// Times steady rounds of one job in HMR, as a user would write it. The whole run of a sample would
// mostly measure start-up and reading.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include <hmr/hmr.hpp>

#include "workloads.hpp"

namespace gpu_check {
namespace {

auto positions(const hmr::Context& cx, std::uint64_t count) {
  return cx.range(0, static_cast<std::int64_t>(count));
}

Outcome sum(const hmr::Context& cx, Workload load) {
  const auto numbers = positions(cx, load.bytes / sizeof(float))
                           .map([] HMR_FN(std::int64_t i) { return uniform(i); })
                           .cache();
  double total = 0;
  const double seconds = load.time([&] { total = numbers.sum(); });
  return {seconds, {total}};
}

struct Point {
  float x, y, z, w;
};

Outcome scale(const hmr::Context& cx, Workload load) {
  const auto points = positions(cx, load.bytes / sizeof(Point))
                          .map([] HMR_FN(std::int64_t i) {
                            return Point{uniform(4 * i), uniform(4 * i + 1), uniform(4 * i + 2),
                                         uniform(4 * i + 3)};
                          })
                          .cache();
  const float factor = kFactor;
  hmr::Dataset<Point> scaled;
  const double seconds = load.time([&] {
    scaled = points
                 .map([=] HMR_FN(Point p) {
                   return Point{p.x * factor, p.y * factor, p.z * factor, p.w * factor};
                 })
                 .cache();
    scaled.count();
  });
  return {seconds, {scaled.map([] HMR_FN(Point p) { return 0.0 + p.x + p.y + p.z + p.w; }).sum()}};
}

using Row = hmr::Span<float>;

auto cached_points(const hmr::Context& cx, Workload load) {
  return positions(cx, load.bytes / (kAxes * sizeof(float)))
      .flat_map<Row>([] HMR_FN(std::int64_t i, auto& emit) {
        std::array<float, kAxes> point;
        for (int axis = 0; axis < kAxes; ++axis) point[axis] = coordinate(i, axis);
        emit(Row(point));
      })
      .cache();
}

// The textbook lambda, which learns the width and the number of centres only when it runs.
Outcome kmeans(const hmr::Context& cx, Workload load) {
  const auto points = cached_points(cx, load);
  Centres coordinates = first_centres();
  const double seconds = load.time([&] {
    const std::vector<float> centres(coordinates.begin(), coordinates.end());
    const std::size_t k = centres.size() / kAxes;
    const auto add_to_nearest = [&] HMR_FN(Row point, auto& sums) {
      const std::size_t width = point.size();
      std::size_t nearest = 0;
      float least = std::numeric_limits<float>::infinity();
      for (std::size_t centre = 0; centre < k; ++centre) {
        float distance = 0;
        for (std::size_t axis = 0; axis < width; ++axis) {
          const float gap = point[axis] - centres[centre * width + axis];
          distance += gap * gap;
        }
        if (distance < least) {
          least = distance;
          nearest = centre;
        }
      }
      sums.add(nearest * (width + 1), point);
      sums.add(nearest * (width + 1) + width, 1);
    };
    move_centres(coordinates, points.accumulate<double>(k * (kAxes + 1), add_to_nearest));
  });
  return {seconds, {coordinates.begin(), coordinates.end()}};
}

Outcome kmeans_point_set(const hmr::Context& cx, Workload load) {
  const auto points = cached_points(cx, load);
  Centres coordinates = first_centres();
  const double seconds = load.time([&] {
    const hmr::PointSet<float> centres(coordinates, kAxes);
    const auto add_to_nearest = [&] HMR_FN(Row point, auto& sums) {
      const std::size_t row = centres.nearest(point) * (point.size() + 1);
      sums.add(row, point);
      sums.add(row + point.size(), 1);
    };
    move_centres(coordinates, points.accumulate<double>(kCentres * (kAxes + 1), add_to_nearest));
  });
  return {seconds, {coordinates.begin(), coordinates.end()}};
}

Outcome logreg(const hmr::Context& cx, Workload load) {
  using Example = hmr::Example<double>;
  const std::uint64_t count = load.bytes / (kFeatures * sizeof(double));
  const auto examples = positions(cx, count)
                            .flat_map<Example>([] HMR_FN(std::int64_t i, auto& emit) {
                              std::array<double, kFeatures> values;
                              for (int j = 0; j < kFeatures; ++j) values[j] = feature(i, j);
                              emit(Example{label(i), {}, values});
                            })
                            .cache();
  std::vector<double> w(1 + kFeatures);  // features are numbered from 1
  const double seconds = load.time([&] {
    const auto sums = examples.accumulate<double>(kFeatures + 1, [&] HMR_FN(Example x, auto& acc) {
      const double margin = x.label * x.dot(w);
      const double odds = std::exp(-std::abs(margin));
      acc.add(0, x.values, -x.label * (margin > 0 ? odds : 1) / (1 + odds));
      acc.add(x.values.size(), std::log1p(odds) + std::max(-margin, 0.0));
    });
    move_weights(&w[1], sums, count);
    w[0] = sums.back();
  });
  return {seconds, w};
}

Outcome sum_by_key(const hmr::Context& cx, Workload load, bool has_many_keys) {
  using Pair = std::pair<std::uint32_t, std::uint32_t>;
  const std::uint64_t count = load.bytes / sizeof(Pair);
  const std::uint32_t keys = has_many_keys ? many_keys(count) : kFewKeys;
  const auto pairs = positions(cx, count)
                         .map([=] HMR_FN(std::int64_t i) { return Pair(key(i, keys), value(i)); })
                         .cache();
  std::uint64_t total = 0;
  const double seconds = load.time([&] {
    total = pairs.reduce_by_key([] HMR_FN(std::uint32_t a, std::uint32_t b) { return a + b; })
                .map([] HMR_FN(Pair pair) { return checksum(pair.first, pair.second); })
                .sum();
  });
  return {seconds, {static_cast<double>(total)}};
}

Outcome sort(const hmr::Context& cx, Workload load) {
  using Pair = std::pair<std::uint32_t, std::uint32_t>;
  const auto pairs = positions(cx, load.bytes / sizeof(Pair))
                         .map([] HMR_FN(std::int64_t i) { return Pair(sort_key(i), value(i)); })
                         .cache();
  hmr::Dataset<Pair> sorted;
  const double seconds = load.time([&] {
    sorted = {};
    sorted = pairs.sort_by_key().cache();
    sorted.count();
  });
  const auto number = [] HMR_FN(const std::pair<Pair, std::int64_t>& each) {
    return sorted_checksum(each.first.first, each.first.second, each.second);
  };
  return {seconds, {static_cast<double>(sorted.zip_with_index().map(number).sum())}};
}

Outcome join(const hmr::Context& cx, Workload load) {
  using Pair = std::pair<std::uint32_t, std::uint32_t>;
  using Match = std::pair<std::uint32_t, Pair>;
  const std::uint64_t count = load.bytes / sizeof(Pair);
  const auto build = positions(cx, build_rows(count))
                         .map([] HMR_FN(std::int64_t i) { return Pair(build_key(i), value(~i)); })
                         .cache();
  const auto probe =
      positions(cx, count - build_rows(count))
          .map([=] HMR_FN(std::int64_t i) { return Pair(probe_key(i, count), value(i)); })
          .cache();
  hmr::Dataset<Match> matches;
  const double seconds = load.time([&] {
    matches = {};
    matches = probe.join(build).cache();
    matches.count();
  });
  const auto number = [] HMR_FN(const Match& match) {
    return checksum(match.first, match.second.first << 8 | match.second.second);
  };
  return {seconds, {static_cast<double>(matches.map(number).sum())}};
}

// Nothing is cached, so each round takes the file from the page cache to the device.
Outcome stream(const hmr::Context& cx, Workload load, const std::string& table) {
  const auto row_sums = cx.read_table<float>(table).map(
      [] HMR_FN(hmr::Span<float> row) { return std::accumulate(row.begin(), row.end(), 0.0); });
  double total = 0;
  const double seconds = load.time([&] { total = row_sums.sum(); });
  return {seconds, {total}};
}

Outcome run(const hmr::Context& cx, const std::string& job, Workload load,
            const std::string& table) {
  if (job == "sum") return sum(cx, load);
  if (job == "scale") return scale(cx, load);
  if (job == "kmeans") return kmeans(cx, load);
  if (job == "kmeans_point_set") return kmeans_point_set(cx, load);
  if (job == "logreg") return logreg(cx, load);
  if (job == "few_keys" || job == "many_keys") return sum_by_key(cx, load, job == "many_keys");
  if (job == "sort") return sort(cx, load);
  if (job == "join") return join(cx, load);
  if (job == "stream") return stream(cx, load, table);
  throw hmr::Error("there is no job '" + job + "'");
}

}  // namespace
}  // namespace gpu_check

int main(int argc, char** argv) {
  const hmr::Context cx(argc, argv);
  std::string job;
  std::int64_t bytes = 0;
  int rounds = 0;
  std::string table;
  hmr::CommandLine("Prints the median seconds of a round, and then the last round's answer.")
      .required(
          "JOB", job,
          "sum, scale, kmeans, kmeans_point_set, logreg, few_keys, many_keys, sort, join or stream")
      .required("BYTES", bytes, "The size of the input")
      .required("ROUNDS", rounds, "How many to time")
      .option("--table", table, "What stream reads")
      .parse(argc, argv);
  if (bytes < 1024 || rounds < 1) throw hmr::Error("it takes 1024 bytes and one round at least");
  gpu_check::run(cx, job, {static_cast<std::uint64_t>(bytes), rounds}, table).print();
}
