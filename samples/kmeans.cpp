// Lloyd's k-means, or fuzzy C-means. A round is one pass over the cached points that adds up, for
// each centre, the weighted points and their weights; the new centre is the quotient.
#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <hmr/hmr.hpp>

namespace {

using Point = hmr::Span<float>;
using Centres = hmr::PointSet<float>;

// A point has weight 1 for its nearest centre, and 0 for the others.
std::vector<double> hard_sums(const hmr::Dataset<Point>& points, const Centres& centres) {
  const std::size_t stride = centres.width() + 1;
  return points.accumulate<double>(centres.size() * stride, [&] HMR_FN(Point point, auto& sums) {
    const std::size_t row = centres.nearest(point) * stride;
    sums.add(row, point);
    sums.add(row + point.size(), 1);
  });
}

// A point has weight membership^m for each centre. Distances are divided by the least one, so that
// no power overflows. A point that lies on a centre belongs only to that centre.
std::vector<double> fuzzy_sums(const hmr::Dataset<Point>& points, const Centres& centres,
                               double m) {
  const std::size_t stride = centres.width() + 1;
  return points.accumulate<double>(centres.size() * stride, [&] HMR_FN(Point point, auto& sums) {
    double least = HUGE_VAL;
    centres.for_each_distance(point, [&](std::size_t, double d) { least = std::fmin(least, d); });
    const auto pull = [&](double d) { return d == least ? 1 : std::pow(least / d, 1 / (m - 1)); };
    double all_pulls = 0;
    centres.for_each_distance(point, [&](std::size_t, double d) { all_pulls += pull(d); });
    centres.for_each_distance(point, [&](std::size_t centre, double d) {
      const double weight = std::pow(pull(d) / all_pulls, m);
      sums.add(centre * stride, point, weight);
      sums.add(centre * stride + point.size(), weight);
    });
  });
}

}  // namespace

int main(int argc, char** argv) {
  hmr::Context cx(argc, argv);
  std::string input;
  std::string output = "-";
  int k = 0;
  int iterations = 0;
  std::optional<double> fuzzy;
  hmr::CommandLine("Prints K centres, starting from the first K points.")
      .required("INPUT", input, "A numeric table or a 2-D .npy, with a point in each row")
      .required("--k", k, "The number of centres")
      .required("--iterations", iterations, "The number of rounds")
      .option("--fuzzy", fuzzy, "Run C-means with this exponent, usually 2")
      .option("-o", output, "The file to write; - is standard output")
      .parse(argc, argv);
  if (k < 1) throw hmr::Error("--k must be 1 or more");
  if (iterations < 0) throw hmr::Error("--iterations must be 0 or more");
  if (fuzzy && (!std::isfinite(*fuzzy) || *fuzzy <= 1)) throw hmr::Error("--fuzzy must be above 1");

  const auto checked = [] HMR_FN(Point point) {
    int unusable = 0;
    for (const float x : point) unusable += std::abs(x) < 1e17F ? 0 : 1;  // squares must fit
    if (unusable != 0) hmr::fail("a coordinate is not a number between -1e17 and 1e17");
    return point;
  };
  const hmr::Dataset<Point> points = cx.read_table<float>(input).map(checked).cache();

  const auto first = points.take(k);
  if (std::ssize(first) < k) {
    throw hmr::Error(input + " has " + std::to_string(first.size()) + " points, fewer than --k");
  }
  const std::size_t width = first[0].size();
  std::vector<float> coordinates;
  for (const Point point : first) coordinates.insert(coordinates.end(), point.begin(), point.end());

  for (int round = 0; round < iterations; ++round) {
    const Centres centres(coordinates, width);
    const auto sums = fuzzy ? fuzzy_sums(points, centres, *fuzzy) : hard_sums(points, centres);
    for (std::size_t i = 0; i < coordinates.size(); ++i) {
      const double* row = &sums[i / width * (width + 1)];
      // A centre that attracted no point stays where it is.
      if (row[width] > 0) coordinates[i] = static_cast<float>(row[i % width] / row[width]);
    }
  }

  std::vector<Point> rows;
  for (std::size_t i = 0; i < coordinates.size(); i += width)
    rows.emplace_back(&coordinates[i], width);
  cx.parallelize(rows).write_lines(output);
}
